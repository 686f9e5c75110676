package session

import (
	"cmp"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/env"
)

// Any client may be partway through a small frame, and only a few through a
// large one. Otherwise 4,096 that stopped just short of the end would hold 32 GiB.
const (
	maxPermits = 32
	permitTime = 5 * time.Second // after which a client may have to make way
)

// maxUnfinishedBytes is for the small frames that all clients together are partway through.
const maxUnfinishedBytes = 64 << 20

// evictUnfinished hangs up on the clients that have been longest over a frame, until more than so many bytes are free.
func (srv *Server) evictUnfinished(excess int) {
	if excess <= 0 {
		return
	}
	excess += maxUnfinishedBytes / 16 // so that the next step need not sort them again
	oldestFirst := slices.SortedStableFunc(slices.Values(srv.sessions), func(a, b *session) int {
		_, aSince := a.Unfinished()
		_, bSince := b.Unfinished()
		return cmp.Compare(aSince, bSince)
	})
	for _, s := range oldestFirst {
		bytes, _ := s.Unfinished()
		if excess > 0 && bytes > 0 && s.phase != closed {
			s.refuse(false, "too many clients are partway through a message, and this one has taken longest")
			excess -= bytes
		}
	}
}

// permits are the sessions that may send large frames, oldest first.
type permits []permit

type permit struct {
	*session
	since time.Duration
}

// request gives a permit to a session that waits for one, if one can be had.
func (ps *permits) request(s *session, e *env.Env) {
	held := slices.DeleteFunc(*ps, func(p permit) bool { return p.phase == closed })
	if len(held) == maxPermits {
		if i := slices.IndexFunc(held, permit.isIdle); i >= 0 {
			held[i].revoke()
			held = slices.Delete(held, i, i+1)
		} else if e.Since(held[0].since) > permitTime {
			held[0].refuse(false, "others are waiting to send large messages")
			held = slices.Delete(held, 0, 1)
		}
	}
	if len(held) < maxPermits {
		held = append(held, permit{s, e.Now()})
		s.Unthrottle()
		e.WakeNow()
	}
	*ps = held
}

func (p permit) isIdle() bool { return p.Unread() == 0 && p.batch.Empty() }

// revoke also lets go of the buffer that the idle session has grown.
func (p permit) revoke() {
	p.batch = frame.Batch{}
	p.Shrink()
	p.Throttle()
}
