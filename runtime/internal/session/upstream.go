package session

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/cut"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/transport/shard"
)

const upstreamReport = 5 * time.Second

// Upstream is a channel of another app, whose messages this app handles.
type Upstream struct {
	Channel   string
	Addresses []string // of one of its shards
	Group     string
	Filter    string
}

// upstreams is this node's subscriptions: one for each shard of each Upstream.
type upstreams struct {
	server *Server
	all    []*upstream
}

// upstream is a subscription to a channel of one shard of another app. Like a
// client, it dials all that shard's nodes at once, and keeps the one that leads.
type upstream struct {
	Upstream // with this shard's addresses
	server   *Server
	env      *env.Env
	engine   *engine.Engine

	configured int // which of Config.Upstreams it is a part of
	place      shard.Place
	moved      shard.Layout // if the app has said that its layout is otherwise
	sessions   []*session   // by address
	dialAt     []time.Duration
	lastErr    error
	contactAt  time.Duration // when it was last connected, or reported as not

	cluster      string        // that last welcomed this node
	probationEnd time.Duration // zero until a restored cluster has found the channel free
	heldBack     bool          // a restored cluster has logged that it will not read the channel
}

func (us *upstreams) init(srv *Server) error {
	us.server = srv
	for i, u := range srv.config.Upstreams {
		if c := srv.engine.Channels.Named(u.Channel); c == nil || c.IsDeadLetters() {
			return fmt.Errorf("cannot subscribe: model %s has no channel %q", srv.engine.Model().Name, u.Channel)
		}
		us.setLayout(i, shard.Layout{u.Addresses}, 0)
	}
	return nil
}

// setLayout replaces the subscriptions to all the shards of one configured Upstream.
func (us *upstreams) setLayout(configured int, layout shard.Layout, dialAt time.Duration) {
	srv := us.server
	for _, s := range srv.sessions {
		if s.upstream != nil && s.upstream.configured == configured {
			s.close()
		}
	}
	us.all = slices.DeleteFunc(us.all, func(u *upstream) bool { return u.configured == configured })
	for index, addresses := range layout {
		u := &upstream{
			Upstream: srv.config.Upstreams[configured], server: srv, env: srv.env, engine: srv.engine,
			configured: configured, place: shard.Place{Index: index, Count: len(layout)}, contactAt: srv.env.Now(),
			sessions: make([]*session, len(addresses)), dialAt: slices.Repeat([]time.Duration{dialAt}, len(addresses)),
		}
		u.Addresses = addresses
		us.all = append(us.all, u)
	}
}

// Feeds describes the subscriptions, for a backup of a whole system.
func (v *Service) Feeds() (feeds []cut.Feed) {
	for _, u := range v.server.upstreams.all {
		feeds = append(feeds, cut.Feed{Channel: u.Channel, Addresses: u.Addresses, Cluster: u.cluster})
	}
	return feeds
}

// ExcuseUpstreams is for a step that takes no work, in which the upstreams are not read.
func (v *Service) ExcuseUpstreams() {
	for _, u := range v.server.upstreams.all {
		for _, s := range u.sessions {
			if s != nil && s.phase == inbound {
				s.ExcuseSilence()
			}
		}
	}
}

// Subscribe keeps every upstream connected.
func (v *Service) Subscribe() {
	us := &v.server.upstreams
	// Before its first record, a restored cluster does not know that it is one.
	if !v.engine.Shard.Serving() || v.engine.Last().Seq == v.ledFrom {
		for _, u := range us.all {
			u.contactAt = v.env.Now() // a spare or paused shard is not trying, and so has no failure to report
		}
		return
	}
	if i := slices.IndexFunc(us.all, func(u *upstream) bool { return u.moved != nil }); i >= 0 {
		u := us.all[i]
		v.env.Log.Debug("an upstream app has told its layout", "channel", u.Channel, "shards", u.moved.String())
		us.setLayout(u.configured, u.moved, v.env.RetryAt(link.RedialDelay))
	}
	for _, u := range us.all {
		u.advance(v.leadership.Cluster)
	}
}

// advance subscribes in the name of this node's cluster.
func (u *upstream) advance(name string) {
	isOpen := func(s *session) bool { return s != nil && s.phase != closed }
	for _, s := range u.sessions {
		if isOpen(s) {
			u.watch(s)
		}
	}
	connected := slices.ContainsFunc(u.sessions, func(s *session) bool { return s != nil && s.phase == inbound })
	for i, s := range u.sessions {
		switch {
		case connected && isOpen(s) && s.phase == dialling:
			s.close()
		case !connected && !isOpen(s):
			u.dial(i, name)
		}
	}
	overdue := u.env.Since(u.contactAt) > upstreamReport
	if overdue && !connected {
		u.env.Log.Warn("cannot subscribe yet; still trying", "channel", u.Channel, "error", u.lastErr)
	}
	if overdue || connected {
		u.contactAt = u.env.Now()
		u.lastErr = nil
	}
}

func (u *upstream) dial(i int, name string) {
	if u.env.Now() < u.dialAt[i] {
		u.env.WakeBy(u.dialAt[i])
		return
	}
	if why := u.staysAway(); why != nil {
		u.lastErr = why
		u.dialAt[i] = u.env.RetryAt(frame.HelloTimeout)
		return
	}
	channel := u.engine.Channels.Named(u.Channel)
	// It asks for all that is unacked. The engine knows which of those it has had.
	hello := frame.Hello{
		Mode: frame.Subscribe, Model: channel.Model, Channel: u.Channel, Name: name, Cluster: u.pin(),
		To: u.place, Group: u.Group, Filter: u.Filter, Member: u.engine.Shard.Place(),
	}
	if hello.Member.Count > 1 {
		hello.Routing = channel.Routing.Encode()
	}
	s := &session{Link: link.New(u.env, u.server.config.Network.Dial(u.Addresses[i])), phase: dialling, upstream: u, channel: channel}
	s.SetLimit(frame.MaxBytes)
	s.Out = hello.AppendTo(s.Out)
	s.Flush()
	u.sessions[i] = s
	u.server.sessions = append(u.server.sessions, s)
}

// watch reads the welcome of a session that is dialling, and gives up on one that is silent.
func (u *upstream) watch(s *session) {
	timeout := frame.Silence
	if s.phase == dialling {
		timeout = 2 * frame.HelloTimeout
		s.Flush()
		b, err := s.Next()
		if b != nil {
			err = u.takeWelcome(s, b)
		}
		if err != nil {
			s.fail(u.noticeRefusal(err), u.engine)
			return
		}
	}
	if s.Silence() > timeout {
		s.fail(errors.New("no answer"), u.engine)
	}
}

func (u *upstream) takeWelcome(s *session, b block.Block) error {
	w, err := frame.ParseWelcome(b)
	if err != nil {
		return err
	}
	u.cluster = w.Cluster
	if err := u.claim(w.Cluster); err != nil {
		return err
	}
	s.phase = inbound
	s.feed.IsApp = true
	s.source = w.Cluster + "/" + s.channel.Name
	u.place.Generation = w.Place.Generation + 1
	if had := u.engine.Sources.Watermark(s.source); had.After(w.Watermark) {
		u.env.Log.Error(frame.Discontinuity(had, had), "source", s.source, "had", had, "its_last", w.Watermark)
	}
	u.env.WakeNow()
	return nil
}

func (u *upstream) failed(s *session, err error) {
	i := slices.Index(u.sessions, s)
	u.dialAt[i] = u.env.RetryAt(link.RedialDelay)
	if frame.IsFinal(err) {
		u.dialAt[i] = u.env.RetryAt(frame.HelloTimeout) // the other app may yet be upgraded
	}
	// A primary's refusal says more than its backup's, which comes far more often.
	if frame.IsFinal(err) || !frame.IsFinal(u.lastErr) {
		u.lastErr = fmt.Errorf("%s: %w", u.Addresses[i], err)
	}
	if layout, err := shard.ParseLayout(frame.MovedTo(err)); err == nil {
		u.moved = layout
	}
}
