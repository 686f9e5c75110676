package builtin

import (
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/transport"
)

// Timer is a pending timer, as an operator sees it.
type Timer struct {
	Schedule
	ID      string // its slot and a hash of its message, so that it cannot come to mean another message
	Message transport.Message
}

const timerIDFormat = "%d-%08x"

// Page returns the timers in up to limit slots, starting at one, and the slot at which to go on, or 0 at the end.
func (t *Timers) Page(from, limit int) (timers []Timer, next int) {
	next = min(from+limit, len(t.heap.places))
	for slot := from; slot < next; slot++ {
		if t.heap.places[slot] != 0 {
			timers = append(timers, t.at(slot))
		}
	}
	if next == len(t.heap.places) {
		next = 0
	}
	return timers, next
}

func (t *Timers) at(slot int) Timer {
	row := t.table.At(uint32(slot))
	timer := Timer{Schedule: row.Read().Value, ID: fmt.Sprintf(timerIDFormat, slot, uint32(xxhash.Sum64String(row.Key())))}
	timer.Message.Payload, timer.Message.Type = OpenTimerKey(bytesOf(row.Key()))
	return timer
}

// CancelByID cancels a timer that Page has returned, and reports whether it was still pending.
func (t *Timers) CancelByID(id string) bool {
	var slot, hash uint32
	_, err := fmt.Sscanf(id, timerIDFormat, &slot, &hash)
	if err != nil || uint64(slot) >= uint64(len(t.heap.places)) || t.heap.places[slot] == 0 || t.at(int(slot)).ID != id {
		return false
	}
	return t.All().Delete(t.table.At(slot).Key())
}
