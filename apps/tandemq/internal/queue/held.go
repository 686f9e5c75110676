package queue

import "github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"

// maxSteps bounds the messages that one transaction looks at, and so how long it takes.
const maxSteps = 2000

// hold starts to keep track of a message. The caller then leases, hides or offers it.
func (b *book) hold(sequence uint64, e *entry) ledger.Held {
	h, _ := b.row.Held().GetOrAdd(sequence)
	h.SetPlace(e.place)
	h.SetSent(e.run.UnixNanos)
	h.SetExpires(e.expires)
	if b.settings.Ordered {
		h.SetGroup(e.group)
		group, _ := b.row.Groups().GetOrAdd(e.group)
		group.Members().Put(sequence, true)
	}
	return h
}

// hide keeps a waiting message from consumers until a time.
func (b *book) hide(h ledger.Held, standing ledger.Standing, due int64) {
	b.row.Ready().Delete(h.Sequence())
	h.SetStanding(standing)
	h.SetDue(due)
	b.row.Deadlines().Put(ledger.Deadline{Due: due, Sequence: h.Sequence()}, true)
	b.count(h, 1)
}

// unhide is the reverse of hide, but does not offer the message.
func (b *book) unhide(h ledger.Held) {
	if h.Standing() != ledger.StandingWaiting {
		b.row.Deadlines().Delete(ledger.Deadline{Due: h.Due(), Sequence: h.Sequence()})
		b.count(h, -1)
		h.SetStanding(ledger.StandingWaiting)
	}
}

func (b *book) count(h ledger.Held, change int) {
	if h.Standing() == ledger.StandingDelayed {
		b.row.SetDelayed(uint32(int(b.row.Delayed()) + change))
		return
	}
	b.row.SetLeased(uint32(int(b.row.Leased()) + change))
}

func (b *book) groupOf(h ledger.Held) (group ledger.Group, ordered bool) {
	if !b.settings.Ordered {
		return group, false
	}
	return b.row.Groups().Get(h.Group())
}

// release ends a lease or a delay.
func (b *book) release(h ledger.Held) {
	b.unhide(h)
	if group, ordered := b.groupOf(h); ordered {
		b.offerHead(group)
	} else {
		b.offer(h.Sequence())
	}
}

func (b *book) offer(sequence uint64) {
	b.row.Ready().Put(sequence, true)
	b.wake++
}

// offerHead makes a group's oldest message ready, unless that is leased. Later ones may be leased meanwhile.
func (b *book) offerHead(group ledger.Group) {
	head, _, found := group.Members().First()
	if !found {
		b.row.Groups().Delete(group.Name())
		return
	}
	if h, _ := b.row.Held().Get(head); h.Standing() == ledger.StandingWaiting {
		b.offer(head)
	}
}

func (b *book) remove(h ledger.Held) {
	if b.row.Leased() >= MaxHeld || b.backlog() >= MaxHeld {
		b.wake++ // a consumer may have been stopped by the limit
	}
	b.unhide(h)
	b.row.Ready().Delete(h.Sequence())
	if group, ordered := b.groupOf(h); ordered {
		group.Members().Delete(h.Sequence())
		b.offerHead(group)
	}
	b.row.Held().Delete(h.Sequence())
}

// backlog returns how many held messages are neither leased nor delayed.
func (b *book) backlog() int { return b.row.Held().Len() - int(b.row.Leased()+b.row.Delayed()) }

// releaseDue ends up to maxSteps of the leases and delays that have run out, and returns how many.
func (b *book) releaseDue() (count int) {
	for ; count < maxSteps; count++ {
		first, _, found := b.row.Deadlines().First()
		if !found || first.Due > b.now {
			break
		}
		h, _ := b.row.Held().Get(first.Sequence)
		b.release(h)
	}
	return count
}

func (b *book) releaseUnending() {
	for deadline := range b.row.Deadlines().From(ledger.Deadline{Due: never}) {
		h, _ := b.row.Held().Get(deadline.Sequence)
		b.release(h)
	}
}

// isVoid reports whether a held message may no longer be delivered.
func (b *book) isVoid(h ledger.Held) bool {
	return h.Sequence() < b.first() || b.isExpired(h.Sent(), h.Expires())
}

func (b *book) isExpired(sent, expires int64) bool {
	return expires != 0 && expires <= b.now || b.settings.KeepAge > 0 && sent+int64(b.settings.KeepAge) <= b.now
}
