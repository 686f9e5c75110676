package node

import (
	"slices"
	"time"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/transport/frame"
)

// Any client may be partway through a small frame, and only a few through a
// large one. Otherwise 4,096 that stopped just short of the end would hold 32 GiB.
const (
	smallFrameBytes = 128 << 10
	maxLargeFrames  = 32
	largeFrameTurn  = 5 * time.Second // after which a client may have to make way
)

// leave is a session's turn to send large frames.
type leave struct {
	*session
	since time.Duration
}

// makeRoom gives a turn to a session that is waiting for one, if one can be had.
func (n *Node) makeRoom(s *session) {
	if s.phase == closed || !s.outgrown() {
		return
	}
	turns := slices.DeleteFunc(n.intake.roomy, func(t leave) bool { return t.phase == closed })
	if len(turns) == maxLargeFrames {
		if i := slices.IndexFunc(turns, leave.isIdle); i >= 0 {
			turns[i].cramp()
			turns = slices.Delete(turns, i, i+1)
		} else if n.now-turns[0].since > largeFrameTurn {
			turns[0].refuse(false, "others are waiting to send large messages")
			turns = slices.Delete(turns, 0, 1)
		}
	}
	if len(turns) < maxLargeFrames {
		turns, s.cramped, n.wait = append(turns, leave{s, n.now}), false, 0
	}
	n.intake.roomy = turns
}

func (t leave) isIdle() bool { return t.unread() == 0 && t.batch.Empty() }

// cramp lets go of the buffer that an idle session has grown.
func (s *session) cramp() {
	s.frames, s.received, s.batch, s.cramped = block.NewScanner(s.link, frame.MaxBytes), 0, frame.Batch{}, true
}
