package lobby

import (
	"testing"
	"testing/synctest"
	"time"
)

// twoPorts share 64 slots: 128 files, less 32 for the process and 16 for each port.
func twoPorts() (a, b *port) {
	shared := &budget{openFiles: func() int { return 128 }, started: time.Now(), ports: 2}
	return &port{budget: shared}, &port{budget: shared}
}

func (p *port) connect() (slot *Slot) {
	slot = p.admit(func() { slot.Release() })
	return slot
}

func (p *port) fill() (slots []*Slot) {
	for slot := p.connect(); slot != nil; slot = p.connect() {
		slots = append(slots, slot)
	}
	return slots
}

func TestBusyConnectionsLeaveEachPortItsSpareSlots(t *testing.T) {
	a, b := twoPorts()
	crowd := a.fill()
	spares := b.fill()
	if len(crowd) != 64+spareSlots || len(spares) != spareSlots {
		t.Fatalf("the ports took %d and %d connections", len(crowd), len(spares))
	}
	if spares[0].LeaveSpare() {
		t.Error("a spare slot became a shared one, though none was free")
	}
	crowd[0].Release()
	crowd[0].Release()
	if !spares[0].LeaveSpare() || spares[1].LeaveSpare() || len(b.fill()) != 1 {
		t.Error("one release did not make room for exactly one connection")
	}
}

func TestTheIdlestConnectionOnAnyPortMakesWayAfterItsGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := twoPorts()
		crowd := a.fill()
		b.fill()
		for _, i := range []int{64, 5, 9, 7} { // the first is a spare of a, which is of no use to b
			crowd[i].Idle()
			time.Sleep(time.Millisecond)
		}
		crowd[5].Busy()
		start := time.Now()
		if b.connect() == nil || time.Since(start) < grace-2*time.Millisecond {
			t.Fatalf("a newcomer was refused, or let in after only %v", time.Since(start))
		}
		for i, slot := range crowd {
			if slot.Evicted() != (i == 9) {
				t.Errorf("connection %d: evicted is %v", i, slot.Evicted())
			}
		}
	})
}
