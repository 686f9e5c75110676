package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/transport"
)

// wireTraffic is the load of deferred replies, effects and messages between shards. Its rule is that each wire reaches the
// bank under one id, lands once, and gives its caller that id. The app itself checks that wires keep their order.
type wireTraffic struct {
	*world
	callers []*shardCaller
	checker *shardChecker
	wires   []*wire // by number
	ids     map[string]bool
}

type wire struct {
	id     string // under which the bank has been asked
	paid   bool
	landed bool
}

func newWireTraffic(a *App, checker *shardChecker) *wireTraffic {
	t := &wireTraffic{world: a.world, checker: checker, ids: map[string]bool{}}
	for i := range oneOf(a.world, 1, 3, 6) {
		t.callers = append(t.callers, a.newCaller(fmt.Sprint("wirer", i), "wires"))
	}
	checker.onLanded = t.onLanded
	return t
}

// send has a caller send a wire, if it is idle.
func (t *wireTraffic) send() {
	caller := oneOf(t.world, t.callers...)
	if len(caller.queue) > 0 {
		return
	}
	w := new(wire)
	m := tally.Wire{Giver: t.random.Int32N(3), Taker: t.random.Int32N(tellers), Number: uint64(len(t.wires))}
	t.wires = append(t.wires, w)
	t.checker.expected++
	caller.call(shardCall{message: transport.Message{Type: tally.TypeOfWire, Payload: m.AppendTo(nil)}, check: t.succeeds(func(reply []byte) {
		var got tally.Wired
		if err := got.Decode(reply); err != nil || !w.paid || got.Receipt != w.id {
			t.failf("wire %d is %+v, and its caller was given %+v; error %v", m.Number, w, got, err)
		}
	})})
}

func (t *wireTraffic) bank(e app.Effect, m *tally.Carry) (receipt string, err error) {
	w := t.wires[m.Number]
	if w.id != e.ID && (w.id != "" || t.ids[e.ID]) {
		t.failf("wire %d has reached the bank as %s, after %q; or another wire has had that id", m.Number, e.ID, w.id)
	}
	w.id = e.ID
	t.ids[e.ID] = true
	w.paid = w.paid || t.chance(0.8)
	if !w.paid || t.chance(0.15) {
		return "", errors.New("the bank is having trouble")
	}
	return e.ID, nil
}

func (t *wireTraffic) onLanded(payload []byte) {
	var got tally.Landed
	err := got.Decode(payload)
	w := t.wires[got.Number]
	if err != nil || !w.paid || w.landed {
		t.failf("wire %d has landed, and was %+v; error %v", got.Number, w, err)
	}
	w.landed = true
}

func (t *wireTraffic) done() bool {
	return !slices.ContainsFunc(t.callers, func(c *shardCaller) bool { return len(c.queue) > 0 })
}
