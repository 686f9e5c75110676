package builtin

import (
	"encoding/binary"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport"
)

// Timers are messages to be handled later. Each is its own key: see SealTimerKey.
type Timers struct {
	root  *store.Table[store.NoKey, root]
	table *store.Table[string, store.Item[Schedule]]
	heap  dueHeap // kept by a hook, so a backup's is ready too

	// IsKnown reports whether the program has a type of message. A timer of any other is a later program's, and does not fire.
	// If it is nil, all are known.
	IsKnown func(messageType uint32) bool
}

// Schedule is when a timer fires, in Unix nanoseconds.
type Schedule struct {
	Due    int64
	Period int64 // zero if it fires once
}

// AppendTo is the reverse of ReadSchedule.
func (s Schedule) AppendTo(b []byte) []byte {
	return wire.AppendInt(wire.AppendInt(wire.AppendArray(b, 2), s.Due), s.Period)
}

const typeBytes = 4

// SealTimerKey appends a message's type to its payload, which makes a timer's key.
func SealTimerKey(payload []byte, messageType uint32) []byte {
	return binary.BigEndian.AppendUint32(payload, messageType)
}

func (t *Timers) init(root *store.Table[store.NoKey, root]) {
	t.root = root
	t.table = store.AddItems(root, TimersField, "timers", binaryString, store.Codec[Schedule]{
		Append:  func(b []byte, s *Schedule) []byte { return s.AppendTo(b) },
		Read:    func(r *wire.Reader, s *Schedule) { *s = ReadSchedule(r) },
		Differs: func(a, b *Schedule) bool { return *a != *b },
	}).Table()
	t.table.Derive(func(timer store.Ref[string, store.Item[Schedule]], deleted bool) {
		switch _, messageType := OpenTimerKey(bytesOf(timer.Key())); {
		case t.IsKnown != nil && !t.IsKnown(messageType):
		case deleted:
			t.heap.remove(timer.Slot())
		default:
			t.heap.noLaterThan(timer.Slot(), timer.Read().Value.Due)
		}
	})
}

// All returns the table.
func (t *Timers) All() store.Handle[string, Schedule] {
	return handleOf[string, Schedule](t.root, TimersField)
}

// Len returns how many timers are pending.
func (t *Timers) Len() int { return len(t.heap.entries) }

// Get returns a timer's schedule, if it is pending.
func (t *Timers) Get(key []byte) (Schedule, bool) { return t.All().Get(borrow(key)) }

// Set starts a timer, or changes its schedule.
func (t *Timers) Set(key []byte, s Schedule) {
	if timers := t.All(); !timers.Replace(borrow(key), s) {
		timers.Put(string(key), s)
	}
}

// Cancel reports whether the timer was pending.
func (t *Timers) Cancel(key []byte) bool { return t.All().Delete(borrow(key)) }

// Next returns a time before which no timer is due, if any is pending.
func (t *Timers) Next() (due int64, pending bool) {
	if t.Len() == 0 {
		return 0, false
	}
	return t.heap.entries[0].due, true
}

// Take may be called once in a transaction, when now has reached Next. It
// returns the timer that is due, having ended it or moved it to its next turn;
// or finds that it has been put off, and only corrects Next.
func (t *Timers) Take(now int64) (m transport.Message, was Schedule, due bool) {
	first := t.heap.entries[0]
	timer := t.table.At(first.slot)
	key, s := timer.Key(), timer.Read().Value
	if s.Due > first.due {
		t.heap.putOffFirst(s.Due)
		return m, s, false
	}
	// Turns that have been missed are skipped, as by time.Ticker.
	if next := now + s.Period - (now-s.Due)%max(s.Period, 1); s.Period > 0 && next > now {
		timer.Write().Value.Due = next
	} else {
		t.All().Delete(key)
	}
	m.Payload, m.Type = OpenTimerKey(bytesOf(key))
	return m, s, true
}
