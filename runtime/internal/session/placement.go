package session

import (
	"fmt"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

// checkPlace says whether a hello must wait for a reshard, or is for another shard than this.
func (s *session) checkPlace(own *engine.Shard) (wait bool, refusal error) {
	standing := own.Standing()
	place := standing.Place
	to := s.hello.To
	mistaken := to.Count > 0 && (to.Index != place.Index || to.Count != place.Count) ||
		to.Generation > 0 && to.Generation <= place.Generation
	switch {
	case !mistaken && s.isFromShard():
		return !own.Draining() || s.hello.Member.Generation != place.Generation, nil
	case !mistaken:
		return s.sends() && !own.Serving(), nil
	case standing.Phase != move.Serving || place.Count == 0:
		return true, nil
	case own.LacksLayout():
		return false, engine.ErrNoLayout
	}
	return false, &frame.Refusal{Final: true, Moved: standing.Layout, Reason: fmt.Sprintf("this is %v, and the client takes it for %v", place, to)}
}

// chooser returns what picks a subscriber's messages, or nil if it wants them all.
func (s *session) chooser() (func(transport.Message) bool, error) {
	whole := s.hello.Member.Count <= 1
	filter, err := s.channel.Filter(s.hello.Filter)
	if err != nil || filter == nil && whole {
		return nil, err
	}
	owned := s.hello.Member.Partitions()
	routing, err := shard.DecodeRouting(s.hello.Routing)
	return func(m transport.Message) bool {
		return (whole || owned.Has(routing.Partition(m.Type, m.Payload))) && (filter == nil || filter.Passes(m.Type, m.Payload))
	}, err
}

// meetsInGroup reports whether two subscribers to a channel want the same place.
// It ends one of them if they disagree on how their app is sharded.
func (s *session) meetsInGroup(rival *session) bool {
	ours := s.hello.Member
	theirs := rival.hello.Member
	switch {
	case s.hello.Group != rival.hello.Group:
	case ours.Generation > theirs.Generation:
		rival.refuse(false, "its app has been resharded")
	case ours.Generation < theirs.Generation || max(ours.Count, 1) != max(theirs.Count, 1):
		s.refuse(false, fmt.Sprintf("channel %s %s %q, whose app has %d shards", s.channel.Name, beingRead, rival.hello.Name, max(theirs.Count, 1)))
	default:
		return ours.Index == theirs.Index
	}
	return false
}
