package queue

import (
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
)

// A message on its way to the dead letters is leased for this long, in case the move fails.
const moveLease = 30 * time.Second

// taken is a message that a transaction has picked.
type taken struct {
	sequence      uint64
	place         ledger.Place
	entry         *entry // nil if it must be read
	receives      uint32
	firstReceived int64
	held          bool
}

// taking is one transaction's search for messages to give a consumer.
type taking struct {
	*book
	want  *Want
	ahead window

	taken, dead []taken
	mine        map[string]int // how many it has leased of each group
	expired     int            // how many messages it has dropped for their age
	steps       int
	sorting     bool

	changed    bool
	unfinished bool  // there may be more to find at once
	full       bool  // MaxHeld are leased
	due        int64 // when there may be more
}

func (t *taking) run() {
	t.steps = t.releaseDue()
	t.changed, t.due = t.steps > 0, never
	if h, found := t.find(t.want.Finished); found != Gone {
		t.remove(h)
		t.changed = true
	}
	if t.settings.Ordered && t.want.Count > 1 {
		t.sortIntoGroups()
	}
	for len(t.taken) < t.want.Count && (t.takeReady() || t.takeNew()) {
		if t.steps++; t.steps >= maxSteps {
			t.unfinished = true
			break
		}
	}
	t.due = min(t.due, t.nextDeadline())
	if t.changed {
		t.noteConsumed()
	}
	// Waking two makes a crowd of consumers grow as fast as it can be fed.
	if t.wake = 0; len(t.taken) > 0 && (t.row.Ready().Len() > 0 || t.row.Cursor() < t.row.Next()) {
		t.wake = 2
	}
}

// sortIntoGroups holds the next few messages, so that a batch is of as few groups as it can be, and leaves the rest to other consumers.
func (t *taking) sortIntoGroups() {
	const lookAhead = 100
	for t.sorting = true; t.steps < lookAhead && t.backlog() < lookAhead && t.ahead.at(t.row.Cursor()) != nil && t.takeNew(); {
		t.steps++
	}
	t.sorting = false
}

func (t *taking) mayLease() bool {
	t.full = t.row.Leased() >= MaxHeld && !t.want.Peek
	return !t.full
}

// takeReady reports whether it has dealt with a held message.
func (t *taking) takeReady() bool {
	sequence, _, found := t.row.Ready().First()
	if !found || !t.mayLease() {
		return false
	}
	switch h, _ := t.row.Held().Get(sequence); {
	case t.isVoid(h):
		t.remove(h)
		t.expired++
		t.changed = true
	case t.want.Peek:
		t.taken = append(t.taken, taken{sequence: sequence, place: h.Place(), receives: h.Receives(), firstReceived: h.FirstReceived()})
	case t.isDead(h):
		t.hide(h, ledger.StandingLeased, t.now+int64(moveLease))
		t.dead, t.changed = append(t.dead, taken{sequence, h.Place(), nil, h.Receives(), h.FirstReceived(), true}), true
	default:
		t.lease(h, t.ahead.at(sequence))
		t.leaseFollowers(h)
	}
	return true
}

func (t *taking) isDead(h ledger.Held) bool {
	if limit := t.settings.MaxReceives; limit == 0 || h.Receives() < limit {
		return false
	}
	_, found := ledger.State(t.tx).Queues().Get(t.settings.DeadLetters)
	return found
}

// leaseFollowers takes as much more of a message's group as is wanted, up to the first that another consumer has.
func (t *taking) leaseFollowers(head ledger.Held) {
	group, ordered := t.groupOf(head)
	if !ordered {
		return
	}
	for sequence := range group.Members().From(head.Sequence() + 1) {
		h, _ := t.row.Held().Get(sequence)
		if len(t.taken) >= t.want.Count || h.Standing() != ledger.StandingWaiting || t.isDead(h) || t.isVoid(h) || !t.mayLease() {
			return
		}
		t.lease(h, t.ahead.at(sequence))
	}
}

// takeNew reports whether it has moved the cursor.
func (t *taking) takeNew() bool {
	sequence := t.row.Cursor()
	if sequence >= t.row.Next() || !t.mayLease() {
		return false
	}
	e := t.ahead.at(sequence)
	switch {
	case e == nil && t.passGap():
		t.changed = true
		return true
	case e == nil:
		t.unfinished = true
		return false
	case e.run.Aside:
		if s := t.segmentOf(sequence); s.Aside() > 0 { // a gap clears the count
			s.SetAside(s.Aside() - 1)
			t.row.SetAside(t.row.Aside() - 1)
		}
	case t.isExpired(e.run.UnixNanos, e.expires):
		t.expired += int(e.run.Next() - sequence)
		sequence = e.run.Next() - 1
	case t.settings.Ordered && t.settings.Delay > 0 && t.now < e.run.UnixNanos+int64(t.settings.Delay):
		t.due = e.run.UnixNanos + int64(t.settings.Delay)
		return false
	case t.sorting:
		group, _ := t.groupOf(t.hold(sequence, e))
		t.offerHead(group)
	case t.isBlocked(e):
		if t.backlog() >= MaxHeld {
			return false
		}
		t.hold(sequence, e)
	case t.want.Peek:
		t.taken = append(t.taken, taken{sequence: sequence, place: e.place, entry: e})
		return true
	case t.want.Delete:
		t.taken = append(t.taken, taken{sequence, e.place, e, 1, t.now, false})
	default:
		t.lease(t.hold(sequence, e), e)
	}
	t.row.SetCursor(sequence + 1)
	t.changed = true
	return true
}

// isBlocked reports whether an earlier message of a group is held, and is not going to this consumer.
func (t *taking) isBlocked(e *entry) bool {
	if !t.settings.Ordered {
		return false
	}
	group, found := t.row.Groups().Get(e.group)
	return found && t.mine[e.group] < group.Members().Len()
}

// lease is also for a held message that is to be deleted, since it must first be read.
func (t *taking) lease(h ledger.Held, e *entry) {
	due := t.deadline(t.want.Lease)
	if t.want.Delete {
		due = never
	}
	t.hide(h, ledger.StandingLeased, due)
	if h.SetReceives(h.Receives() + 1); h.Receives() == 1 {
		h.SetFirstReceived(t.now)
	}
	if t.settings.Ordered {
		if t.mine == nil {
			t.mine = map[string]int{}
		}
		t.mine[h.Group()]++
	}
	t.taken, t.changed = append(t.taken, taken{h.Sequence(), h.Place(), e, h.Receives(), h.FirstReceived(), true}), true
}

func (b *book) deadline(lease time.Duration) int64 {
	if lease >= MaxDuration {
		return never
	}
	return b.now + int64(max(lease, 0))
}
