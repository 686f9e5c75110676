package session

import (
	"cmp"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/backpressure"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/request"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
)

// Leadership is what stays the same for as long as a node is the primary.
type Leadership struct {
	Cluster  string
	Epoch    uint64 // in which it began
	SiteTerm uint64
	HasSites bool
	Promoted bool // its site was once the standby
}

// Service serves clients during one leadership.
type Service struct {
	server     *Server
	env        *env.Env
	engine     *engine.Engine
	requests   request.Dispatcher
	leadership Leadership
	ledFrom    uint64 // the last record before it

	gate       *backpressure.Gate
	turn       int // which session goes first, so that none starves
	permits    permits
	jobs       jobs
	shards     otherShards
	awaited    map[string][]awaiting // by ticket
	results    ring.Queue[result]
	heldOutput []engine.Position // by channel: the last message that a result covers
	chosen     []byte            // scratch, for a subscriber that wants only some messages
	window     window            // scratch
}

// Serve returns the Service of a node that has just become the primary.
func (srv *Server) Serve(leadership Leadership, requests request.Dispatcher, gate *backpressure.Gate) *Service {
	return &Service{
		server: srv, env: srv.env, engine: srv.engine, requests: requests, gate: gate, leadership: leadership,
		ledFrom: srv.engine.Last().Seq, heldOutput: make([]engine.Position, len(srv.engine.Channels.All())),
		awaited: map[string][]awaiting{},
	}
}

// Close sends the clients to look for the new primary, and fails the jobs under way.
func (v *Service) Close() {
	v.server.dismiss("this node is no longer the primary", func(*session) bool { return true })
	for v.results.Len() > 0 {
		if r := v.results.Pop(); r.kind == outcome {
			v.jobs.awaitDisk(r.record, r.job)
		}
	}
	v.jobs.abandon()
}

// Admits reports whether the batch under way can run another handler.
func (v *Service) Admits() bool { return v.engine.HasRoom() && v.engine.Shard.Serving() }

// admits is Admits for a session's messages. Another shard's go on for longer in a reshard.
func (v *Service) admits(s *session) bool {
	return v.Admits() || s.feed.IsShard && v.engine.HasRoom() && v.engine.Shard.Draining()
}

// Take goes round the sessions, and puts what they have sent into the batch under way.
// A batch that fills up, or fills an outbox, leaves the next to begin where it stopped, so that each
// session has its turn however many there are. The node's own process counts as one more.
func (v *Service) Take() {
	sessions := v.server.sessions
	first := v.turn
	count := len(sessions) + 1
	filled := false
	for i := range count {
		at := (first + i) % count
		if v.engine.HasRoom() && !filled {
			v.turn = at + 1
		}
		if at == len(sessions) {
			v.runJobs()
			continue
		}
		switch s := sessions[at]; s.phase {
		case inbound:
			filled = v.takeMessages(s) || filled
		case calling:
			v.takeRequests(s)
		case parked:
			v.confirm(s)
		}
	}
}

// takeMessages processes what a session has sent, for as long as it is admitted.
// It reports whether the session has had some messages taken, and now waits for an outbox.
func (v *Service) takeMessages(s *session) (filled bool) {
	var last engine.Position
	admitted := true
	for v.admits(s) && (!s.batch.Empty() || v.readBatch(s)) {
		var limit engine.Limit
		limit, admitted = v.gate.Admit(&s.feed)
		if !admitted {
			break
		}
		v.engine.ActFor(frame.Requester{Name: s.grant.Name})
		taken, blocker := v.engine.Process(s.source, s.channel, &s.batch, limit)
		v.engine.ActFor(frame.Requester{})
		v.gate.Ran(&s.feed, blocker)
		last = cmp.Or(taken, last)
		if taken != (engine.Position{}) {
			v.storeProof(s)
		}
	}
	if !admitted || !v.admits(s) {
		s.ExcuseSilence()
	}
	if last == (engine.Position{}) {
		return false
	}
	// Even a duplicate waits: its first copy may be in a record that is not yet stable.
	v.hold(result{kind: ack, session: s, position: last})
	return !admitted
}

// readBatch reports whether it has put a batch in s.batch.
func (v *Service) readBatch(s *session) bool {
	for {
		b := v.read(s)
		switch {
		case b == nil:
			return false
		case b.Kind() == frame.KindHeartbeat && s.dialer != nil:
			continue
		case b.Kind() == frame.KindProof && s.dialer == nil:
			if !v.readProof(s, b) {
				return false
			}
			continue
		case b.Kind() == frame.KindGoodbye && s.dialer == nil:
			v.engine.Sources.Forget(s.source)
			s.close()
			return false
		}
		batch, err := frame.ParseBatch(b)
		s.batch = batch
		if err != nil {
			s.fail(err, v.engine)
		}
		return err == nil
	}
}

// readProof reports whether the frame was sound.
func (v *Service) readProof(s *session, b block.Block) bool {
	proof, err := frame.ParseProof(b)
	if err != nil {
		s.fail(err, v.engine)
		return false
	}
	s.proof = proof
	if proof.At == v.engine.Sources.Watermark(s.source) {
		v.storeProof(s)
	}
	return true
}

func (v *Service) storeProof(s *session) {
	if s.proof != (frame.Proof{}) {
		v.engine.Sources.SetProof(s.source, s.proof.Value)
		s.proof = frame.Proof{}
	}
}

// read returns a session's next frame. It returns nil if there is none yet, or if the session has failed.
func (v *Service) read(s *session) block.Block {
	b, err := s.Next()
	if err != nil {
		s.fail(err, v.engine)
		return nil
	}
	if b == nil && s.Stalled() {
		v.permits.request(s, v.env)
	}
	return b
}
