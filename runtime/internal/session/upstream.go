package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/cut"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Upstream is a channel of another app, whose messages this app handles.
type Upstream struct {
	Channel   string
	Addresses []string // of one of its shards
	Group     string
	Filter    string
}

// upstream is a subscription to a channel of one shard of another app.
type upstream struct {
	dialer
	Upstream // with this shard's addresses

	configured int // which of Config.Upstreams it is a part of
	place      shard.Place
	moved      shard.Layout // if the app has said that its layout is otherwise

	cluster      string        // that last welcomed this node
	probationEnd time.Duration // zero until a restored cluster has found the channel free
	heldBack     bool          // a restored cluster has logged that it will not read the channel
}

func (srv *Server) addUpstreams() error {
	for i, u := range srv.config.Upstreams {
		c := srv.engine.Channels.Named(u.Channel)
		if c == nil || c.IsDeadLetters() {
			return fmt.Errorf("cannot subscribe: model %s has no channel %q", srv.engine.Model().Name, u.Channel)
		}
		if c.Direction == model.Out {
			return fmt.Errorf("cannot subscribe: channel %s only goes out of this app; if apps share it, name its sender with \"from\" in the model", c.Name)
		}
		srv.setLayout(i, shard.Layout{u.Addresses}, 0)
	}
	return nil
}

// setLayout replaces the subscriptions to all the shards of one configured Upstream.
func (srv *Server) setLayout(configured int, layout shard.Layout, dialAt time.Duration) {
	for _, u := range srv.upstreams {
		if u.configured == configured {
			u.hangUp()
		}
	}
	srv.upstreams = slices.DeleteFunc(srv.upstreams, func(u *upstream) bool { return u.configured == configured })
	for index, addresses := range layout {
		u := &upstream{Upstream: srv.config.Upstreams[configured], configured: configured, place: shard.Place{Index: index, Count: len(layout)}}
		u.dialer = newDialer(srv, u, addresses, dialAt)
		u.Addresses = addresses
		srv.upstreams = append(srv.upstreams, u)
	}
}

// Feeds describes the subscriptions, for a backup of a whole system.
func (v *Service) Feeds() (feeds []cut.Feed) {
	for _, u := range v.server.upstreams {
		feeds = append(feeds, cut.Feed{Channel: u.Channel, Addresses: u.Addresses, Cluster: u.cluster})
	}
	return feeds
}

// ExcuseUpstreams is for a step that takes no work, in which the upstreams are not read.
func (v *Service) ExcuseUpstreams() {
	for _, u := range v.server.upstreams {
		u.excuse()
	}
}

// Subscribe keeps every upstream connected.
func (v *Service) Subscribe() {
	srv := v.server
	// Before its first record, a restored cluster does not know that it is one.
	if !v.engine.Shard.Serving() || v.engine.Last().Seq == v.ledFrom {
		for _, u := range srv.upstreams {
			u.contactAt = v.env.Now() // a spare or paused shard is not trying, and so has no failure to report
		}
		return
	}
	if i := slices.IndexFunc(srv.upstreams, func(u *upstream) bool { return u.moved != nil }); i >= 0 {
		u := srv.upstreams[i]
		v.env.Log.Debug("an upstream app has told its layout", "channel", u.Channel, "shards", u.moved.String())
		srv.setLayout(u.configured, u.moved, v.env.RetryAt(link.RedialDelay))
	}
	for _, u := range srv.upstreams {
		u.advance(v.leadership.Cluster)
	}
}

func (u *upstream) hello(cluster string) (frame.Hello, *engine.Channel, error) {
	channel := u.engine.Channels.Named(u.Channel)
	// It asks for all that is unacked. The engine knows which of those it has had.
	hello := frame.Hello{
		Mode: frame.Subscribe, Model: channel.Model, Channel: u.Channel, Name: cluster, Cluster: u.pin(),
		To: u.place, Group: u.Group, Filter: u.Filter, Member: u.engine.Shard.Place(),
	}
	if hello.Member.Count > 1 {
		hello.Routing = channel.Routing.Encode()
	}
	return hello, channel, u.staysAway()
}

func (u *upstream) welcomed(s *session, w frame.Welcome) error {
	u.cluster = w.Cluster
	if err := u.claim(w.Cluster); err != nil {
		return err
	}
	s.phase = inbound
	s.feed.IsApp = true
	s.grant.Name = s.channel.From
	s.source = w.Cluster + "/" + s.channel.Name
	u.place.Generation = w.Place.Generation + 1
	if had := u.engine.Sources.Watermark(s.source); had.After(w.Watermark) {
		u.env.Log.Error(frame.Discontinuity(had, had), "source", s.source, "had", had, "its_last", w.Watermark)
	}
	return nil
}

func (u *upstream) refused(err error) error {
	if layout, unmoved := shard.ParseLayout(frame.MovedTo(err)); unmoved == nil {
		u.moved = layout
	}
	return u.noticeRefusal(err)
}

func (u *upstream) reportOutage(cause error) {
	u.env.Log.Warn("cannot subscribe yet; still trying", "channel", u.Channel, "error", cause)
}
