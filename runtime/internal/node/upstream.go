package node

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/transport/frame"
	"github.com/tandem-platform/tandem/transport/shard"
)

const (
	redialDelay    = 10 * time.Millisecond
	upstreamReport = 5 * time.Second
)

// upstream is this node's subscription to a channel of one shard of another
// app. Like a client, it dials all that shard's nodes at once, and keeps the one that leads.
type upstream struct {
	Upstream
	place     shard.Place
	origin    int          // which of the configured upstreams it is a part of
	moved     shard.Layout // if the app has said that it is otherwise
	sessions  []*session   // by address
	dialAt    []time.Duration
	lastErr   error
	contactAt time.Duration // when it was last connected, or reported as not

	cluster      string        // that last welcomed this node
	probationEnd time.Duration // zero until a restored cluster has found the channel free
	heldBack     bool          // a restored cluster has logged that it will not read the channel
}

func (n *Node) addUpstreams() error {
	for origin, u := range n.config.Upstreams {
		if c := n.engine.Channel(u.Channel); c == nil || c.IsDeadLetters() {
			return fmt.Errorf("cannot subscribe: model %s has no channel %q", n.engine.Model(), u.Channel)
		}
		n.setUpstream(origin, shard.Layout{u.Addresses}, 0)
	}
	return nil
}

// setUpstream replaces the subscriptions to all the shards of one app.
func (n *Node) setUpstream(origin int, layout shard.Layout, dialAt time.Duration) {
	for _, s := range n.sessions {
		if s.upstream != nil && s.upstream.origin == origin {
			s.close()
		}
	}
	n.upstreams = slices.DeleteFunc(n.upstreams, func(u *upstream) bool { return u.origin == origin })
	for index, addresses := range layout {
		u := &upstream{
			Upstream: n.config.Upstreams[origin], origin: origin, place: shard.Place{Index: index, Count: len(layout)}, contactAt: n.now,
			sessions: make([]*session, len(addresses)), dialAt: slices.Repeat([]time.Duration{dialAt}, len(addresses)),
		}
		u.Addresses = addresses
		n.upstreams = append(n.upstreams, u)
	}
}

func (n *Node) followUpstreams() {
	if i := slices.IndexFunc(n.upstreams, func(u *upstream) bool { return u.moved != nil }); i >= 0 {
		u := n.upstreams[i]
		n.log.Debug("an upstream app has told its layout", "channel", u.Channel, "shards", u.moved.String())
		n.setUpstream(u.origin, u.moved, n.now+redialDelay)
	}
}

func (u *upstream) failed(s *session, err error, now time.Duration) {
	i := slices.Index(u.sessions, s)
	u.dialAt[i] = now + redialDelay
	// A primary's refusal says more than its backup's, which comes far more often.
	if frame.IsFinal(err) || !frame.IsFinal(u.lastErr) {
		u.lastErr = fmt.Errorf("%s: %w", u.Addresses[i], err)
	}
	if layout, err := shard.ParseLayout(frame.MovedTo(err)); err == nil {
		u.moved = layout
	}
	if frame.IsFinal(err) {
		u.dialAt[i] = now + frame.Patience // the other app may yet be upgraded
	}
}

// excuseUpstreams stops the clock on sessions that are not being read.
func (n *Node) excuseUpstreams() {
	for _, u := range n.upstreams {
		for _, s := range u.sessions {
			if s != nil && s.phase == inbound {
				s.heardAt = n.now
			}
		}
	}
}

// subscribe keeps every upstream connected.
func (n *Node) subscribe() {
	// Before its first record, a restored cluster does not know that it is one.
	if !n.engine.Serving() || n.engine.Last().Seq == n.intake.ledFrom {
		for _, u := range n.upstreams {
			u.contactAt = n.now // a spare or paused shard is not trying, and so has no failure to report
		}
		return
	}
	n.followUpstreams()
	for _, u := range n.upstreams {
		for _, s := range u.sessions {
			if s != nil && s.phase != closed {
				n.watchUpstream(s)
			}
		}
		connected := slices.ContainsFunc(u.sessions, func(s *session) bool { return s != nil && s.phase == inbound })
		for i, s := range u.sessions {
			if open := s != nil && s.phase != closed; connected && open && s.phase == dialling {
				s.close()
			} else if !connected && !open {
				n.dialUpstream(u, i)
			}
		}
		if !connected && n.now-u.contactAt > upstreamReport {
			n.log.Warn("cannot subscribe yet; still trying", "channel", u.Channel, "error", u.lastErr)
		}
		if connected || n.now-u.contactAt > upstreamReport {
			u.contactAt = n.now
			u.lastErr = nil
		}
	}
}

func (n *Node) dialUpstream(u *upstream, i int) {
	if n.now < u.dialAt[i] {
		n.wakeBy(u.dialAt[i])
		return
	}
	why := n.staysAway(u)
	if why != nil {
		u.lastErr = why
		u.dialAt[i] = n.now + frame.Patience
		return
	}
	channel, cluster := n.engine.Channel(u.Channel), n.replica.Register().Cluster
	s := &session{link: newLink(n.world.Network.Dial(u.Addresses[i]), n.now), phase: dialling, upstream: u, channel: channel}
	// It asks for all that is unacked. The engine knows which of those it has had.
	hello := frame.Hello{Mode: frame.Subscribe, Model: channel.Model, Channel: u.Channel, Name: cluster, To: u.place, Group: u.Group, Filter: u.Filter, Member: n.engine.Place()}
	hello.Cluster = n.pin(u)
	if hello.Member.Count > 1 {
		hello.Routing = channel.Routing.Encode()
	}
	s.out, s.frames.Limit = hello.AppendTo(s.out), frame.MaxBytes
	s.flush(n.now)
	u.sessions[i], n.sessions = s, append(n.sessions, s)
}

func (n *Node) watchUpstream(s *session) {
	patience := frame.Silence
	if s.phase == dialling {
		patience = 2 * frame.Patience
		s.flush(n.now)
		b, err := s.next(n.now)
		if b != nil {
			err = n.welcomed(s, b)
		}
		if err != nil {
			n.endSession(s, n.noticeRefusal(s.upstream, err))
			return
		}
	}
	if n.now-s.heardAt > patience {
		n.endSession(s, errors.New("no answer"))
	}
}

func (n *Node) welcomed(s *session, b block.Block) error {
	welcome, err := frame.ParseWelcome(b)
	if err != nil {
		return err
	}
	s.upstream.cluster = welcome.Cluster
	err = n.claim(s.upstream, welcome.Cluster)
	if err != nil {
		return err
	}
	s.phase, s.source = inbound, welcome.Cluster+"/"+s.channel.Name
	s.upstream.place.Generation = welcome.Place.Generation + 1
	if mark := n.engine.Mark(s.source); mark.After(welcome.Mark) {
		n.log.Error(frame.Discontinuity(mark, mark), "source", s.source, "had", mark, "its_last", welcome.Mark)
	}
	n.wait = 0
	return nil
}
