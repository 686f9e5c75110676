package sim

import (
	"errors"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

var errNoAnswer = errors.New("the witness did not answer")

// witness is the register, and the bad luck of those who call it.
type witness struct {
	*network
	value     register.Value
	down      int     // how many faults keep it down
	flakiness float64 // the chance that a call, or its answer, is lost
	inFlight  int     // swaps that have failed, and are yet to land
}

// caller implements register.Register for one machine.
type caller struct {
	*witness
	machine *machine
}

func (c caller) lost(from, to string) bool {
	if c.down > 0 || c.blocked(from, to) || c.chance(c.flakiness) {
		c.machine.jobDelay = c.about(200 * time.Millisecond)
		return true
	}
	return false
}

func (c caller) Read() (register.Value, error) {
	if c.lost(c.machine.name, witnessHost) || c.lost(witnessHost, c.machine.name) {
		return register.Value{}, errNoAnswer
	}
	return c.value, nil
}

func (c caller) Swap(old, next register.Value) (register.Value, error) {
	if !c.lost(c.machine.name, witnessHost) {
		c.land(old, next)
		if !c.lost(witnessHost, c.machine.name) {
			return c.value, nil
		}
	} else if c.chance(0.5) {
		c.inFlight++
		c.after(c.about(500*time.Millisecond), func() {
			c.inFlight--
			c.land(old, next)
		})
	}
	return register.Value{}, errNoAnswer
}

func (w *witness) land(old, next register.Value) {
	if value := register.Swapped(w.value, old, next); value != w.value {
		w.value = value
		w.tracef("witness: %+v", value)
	}
}
