package session

import (
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

// otherShard sends one of the app's other shards the messages that are for it. All the shards
// read the one channel as a group, and each is sent a sparse batch.
type otherShard struct {
	dialer
	own   shard.Place
	index int
	group *engine.Group
}

// otherShards are dialled only once there is something to send, so an app that never sends any has none.
type otherShards struct {
	all   []*otherShard
	own   shard.Place
	group *engine.Group
}

// ReachShards keeps the other shards connected, if this one has had messages for them.
func (v *Service) ReachShards() {
	others := &v.shards
	own := &v.engine.Shard
	if others.all != nil && (others.own != own.Place() || !own.Draining()) {
		for _, other := range others.all {
			other.hangUp()
		}
		others.all = nil
	}
	remote := v.engine.Self.Remote
	if others.all == nil && remote.Unacked() > 0 && own.Draining() {
		v.meetShards()
	}
	if others.all == nil {
		return
	}
	others.group.Ack(others.own.Index, remote.Released()) // none is for this shard
	for _, other := range others.all {
		other.advance(v.leadership.Cluster)
	}
}

func (v *Service) meetShards() {
	others := &v.shards
	others.own = v.engine.Shard.Place()
	others.group, _ = v.engine.Self.Remote.Group("") // it has no other
	others.group.Join(others.own)
	layout, _ := shard.ParseLayout(v.engine.Shard.Layout()) // a restored shard may have none, and has said so
	for index, addresses := range layout {
		if index != others.own.Index {
			other := &otherShard{own: others.own, index: index, group: others.group}
			other.dialer = newDialer(v.server, other, addresses, 0)
			others.all = append(others.all, other)
		}
	}
}

func (o *otherShard) hello(cluster string) (frame.Hello, *engine.Channel, error) {
	channel := o.engine.Self.Remote
	to := shard.Place{Index: o.index, Count: o.own.Count, Generation: o.own.Generation + 1}
	return frame.Hello{Mode: frame.Send, Model: channel.Model, Channel: channel.Name, Name: cluster, Instance: 1, To: to, Member: o.own}, channel, nil
}

func (o *otherShard) welcomed(s *session, w frame.Welcome) error {
	s.phase = outbound
	s.hello.Member.Index = o.index
	s.group = o.group
	s.wanted = func(m transport.Message) bool { return o.engine.Self.OwnerOf(m) == o.index }
	o.group.Ack(o.index, w.Watermark)
	return nil
}

func (o *otherShard) refused(err error) error { return err }

func (o *otherShard) reportOutage(cause error) {
	if o.engine.Self.Remote.Unacked() > 0 {
		o.env.Log.Warn("cannot send to another shard yet; still trying", "shard", o.index, "error", cause)
	}
}
