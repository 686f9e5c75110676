package session

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
)

// confirm prepares the answer to a hello, in the batch under way. The answer
// waits for that batch's record to be stable, which proves that this node
// still leads, and so that what it knows of the client is the truth.
func (v *Service) confirm(s *session) {
	s.channel = v.server.channelOf(s)
	s.feed.IsShard = s.isFromShard()
	if !v.isCluster(s.hello.Cluster) {
		s.refuse(false, otherCluster)
		return
	}
	wait, refusal := s.checkPlace(&v.engine.Shard)
	if wait {
		return
	}
	if refusal == nil {
		refusal = v.prepareWelcome(s)
	}
	if refusal == nil && !v.displaceRival(s) {
		return
	}
	if refusal == nil && s.group != nil {
		s.group.Join(s.hello.Member)
	}
	s.unwelcome = refusal
	s.phase = confirming
	v.hold(result{kind: welcome, session: s})
}

// isCluster reports whether this app is the cluster that a hello names, or came from the same restore. A hello may name none.
func (v *Service) isCluster(cluster string) bool {
	return cluster == "" || cluster == v.leadership.Cluster || v.engine.Origin.IsSibling(cluster)
}

func (v *Service) prepareWelcome(s *session) (err error) {
	// A client that has been served by a site that was promoted since must not come back here, where its messages would be lost.
	if v.leadership.HasSites && s.hello.Term > v.leadership.SiteTerm {
		return &frame.Refusal{Reason: "the other site has been promoted"}
	}
	s.welcome = frame.Welcome{Cluster: v.leadership.Cluster, Place: v.engine.Shard.Place()}
	if v.leadership.Promoted {
		s.welcome.Term = v.leadership.SiteTerm
	}
	switch s.hello.Mode {
	case frame.Subscribe, frame.Watch:
		return s.prepareReader(v.engine.Epoch())
	case frame.Send:
		err = v.prepareSender(s)
	case frame.Manage:
		return nil
	}
	s.welcome.Routing = s.channel.Routing.Encode()
	return err
}

func (v *Service) prepareSender(s *session) error {
	sources := &v.engine.Sources
	s.source = s.hello.Name + "/" + s.hello.Channel
	err := sources.Claim(s.source, engine.Sender{Name: s.hello.Name, Instance: s.hello.Instance, Again: s.hello.Again}, v.connectedSources)
	s.welcome.Watermark = sources.Watermark(s.source)
	s.welcome.Highest = sources.Highest(s.source)
	if err == nil {
		s.welcome.Proof = sources.Proof(s.source)
	}
	return err
}

func (v *Service) connectedSources() map[string]bool {
	connected := map[string]bool{}
	for _, s := range v.server.sessions {
		connected[s.source] = true
	}
	return connected
}

func (s *session) prepareReader(epoch uint64) (err error) {
	after := s.hello.After
	s.welcome.Watermark = s.channel.Outbox.Last()
	s.cursor.After = after
	if after.Epoch >= epoch && after.After(s.welcome.Watermark) {
		return fmt.Errorf("channel %s has never reached position %v; is that from another cluster?", s.channel.Name, after)
	}
	s.wanted, err = s.chooser()
	if err == nil && s.hello.Mode == frame.Subscribe {
		s.group, err = s.channel.Group(s.hello.Group)
	}
	return err
}

func (s *session) answerHello() {
	if s.unwelcome != nil {
		refusal := &frame.Refusal{Final: true, Reason: s.unwelcome.Error()}
		errors.As(s.unwelcome, &refusal)
		s.Out = refusal.AppendTo(s.Out)
		s.close()
		return
	}
	s.Out = s.welcome.AppendTo(s.Out)
	switch s.hello.Mode {
	case frame.Subscribe, frame.Watch:
		s.phase = outbound
		return
	case frame.Send:
		s.phase = inbound
	default:
		s.phase = calling
	}
	s.SetLimit(frame.MaxBytes)
	s.Throttle()
}

// holds reports whether the session is a client that has been given a channel in a mode, or is about to be.
func (s *session) holds(channel *engine.Channel, mode frame.Mode) bool {
	return s.isAdmitted() && s.unwelcome == nil && s.channel == channel && s.hello.Mode == mode
}

// displaceRival ends the session whose place s takes. If that one has the better claim, it refuses s and reports false.
func (v *Service) displaceRival(s *session) bool {
	if s.hello.Mode != frame.Send && s.hello.Mode != frame.Subscribe {
		v.closeAbandoned(s)
		return true
	}
	for _, rival := range v.server.sessions {
		if rival.holds(s.channel, s.hello.Mode) && (s.hello.Mode == frame.Send || s.meetsInGroup(rival)) {
			s.contest(rival)
		}
		if s.phase == closed {
			return false
		}
	}
	return true
}

// contest lets a client take over its own name, unless it is coming back to find that another has.
// A subscriber's place under another name is not to be had.
func (s *session) contest(rival *session) {
	same := rival.hello.Instance == s.hello.Instance
	switch {
	case rival.hello.Name == s.hello.Name && (same || !s.hello.Again):
		rival.refuse(!same, fmt.Sprintf("another client has taken the name %q", s.hello.Name))
	case s.hello.Mode == frame.Subscribe:
		s.refuse(false, fmt.Sprintf("channel %s %s %q", s.channel.Name, beingRead, rival.hello.Name))
	}
}

// closeAbandoned ends a client's earlier connection. A request still waiting
// there could otherwise run after its copy had been refused.
func (v *Service) closeAbandoned(s *session) {
	for _, old := range v.server.sessions {
		if old.phase == calling && old.hello.Name == s.hello.Name && old.hello.Instance == s.hello.Instance {
			old.close()
		}
	}
}
