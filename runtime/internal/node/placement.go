package node

import (
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/frame"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Standing returns the pair's place among its app's shards, as this node has stored it.
func (n *Node) Standing() move.Standing { return n.engine.Standing() }

// checkPlace says whether a hello must wait for a reshard, or is for another shard than this.
func (n *Node) checkPlace(hello *frame.Hello) (wait bool, refusal error) {
	standing := n.engine.Standing()
	place := standing.Place
	mistaken := hello.To.Count > 0 && (hello.To.Index != place.Index || hello.To.Count != place.Count) ||
		hello.To.Generation > 0 && hello.To.Generation <= place.Generation
	switch sends := hello.Mode == frame.Send || hello.Mode == frame.Call; {
	case !mistaken:
		return sends && !n.engine.Serving(), nil
	case standing.Phase != move.Serving || place.Count == 0:
		return true, nil
	case n.engine.LacksLayout():
		return false, engine.ErrNoLayout
	}
	return false, &frame.Refusal{Final: true, Moved: standing.Layout, Reason: fmt.Sprintf("this is %v, and the client takes it for %v", place, hello.To)}
}

func (n *Node) shipped(record uint64) bool {
	return len(n.config.OtherSite) == 0 || n.site.standby.stable >= record
}

// watchPause speaks up if a reshard may have been cut off.
func (n *Node) watchPause() {
	switch in := &n.intake; {
	case n.engine.Serving() || in.pauseReportAt == 0:
		in.pauseReportAt = n.now + waitReport
	case n.now >= in.pauseReportAt:
		in.pauseReportAt = n.now + waitReport
		if standing := n.engine.Standing(); standing.Phase != move.Serving {
			n.log.Warn(`paused for a reshard; if "tandem reshard" has stopped, run it again`, "phase", standing.Phase, "layout", standing.Next)
		}
	}
}

// noticeReshard hangs up on all that was routed by the old layout, before any more of it is read.
func (n *Node) noticeReshard(was shard.Place) {
	if n.engine.Place() == was {
		return
	}
	for _, s := range n.sessions {
		if s.upstream != nil {
			s.close()
		} else if s.phase >= confirming && s.phase != closed && s.hello.Mode != frame.Manage {
			s.refuse(false, "the app has been resharded")
		}
	}
}

// chooser returns what picks a subscriber's messages, or nil if it wants them all.
func (n *Node) chooser(s *session) (func(transport.Message) bool, error) {
	filter, err := s.channel.Filter(s.hello.Filter)
	if err != nil || filter == nil && s.hello.Member.Count <= 1 {
		return nil, err
	}
	routing, err := shard.DecodeRouting(s.hello.Routing)
	whole, owned := s.hello.Member.Count <= 1, s.hello.Member.Partitions()
	return func(m transport.Message) bool {
		return (whole || owned.Has(routing.Partition(m.Type, m.Payload))) && (filter == nil || filter.Passes(m.Type, m.Payload))
	}, err
}

// meetsInGroup settles whether two subscribers to a channel want the same place,
// and ends either if they disagree on how their app is sharded.
func meetsInGroup(s, rival *session) bool {
	ours, theirs := s.hello.Member, rival.hello.Member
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
