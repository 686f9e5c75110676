// Package poison finds the messages whose handlers end the process or never return.
//
// While a handler runs, a Note in memory that outlives the process says which work it
// is doing. A process that finds a Note filled in knows that the last one died there, and
// records a Death. That only makes the work a suspect, since a kill or a shortage of
// memory can strike at any handler. The Guard refuses to run the work again once
//
//   - two processes have died in it, on either node of the pair;
//   - or one has, and the handler was caught in the act: stuck, or with its stack overflowed.
//
// The nodes tell each other of their deaths when they meet. A node that takes over has
// met its peer's last process, so a third death always ends the matter.
package poison

import (
	"fmt"

	"github.com/tandem-platform/tandem/model/wire"
)

// Kind is where work comes from.
type Kind uint8

// The kinds of work. A Note of kind None means that no handler is running.
const (
	None Kind = iota
	Message
	Call
	Timer
	Local // a transaction of the node's own process, which cannot be recognised if it comes again
)

func (k Kind) String() string {
	return [...]string{"none", "message", "call", "timer", "local transaction"}[min(k, Local)]
}

// Work identifies one run of a handler, in the same way on both nodes.
type Work struct {
	// ID is a hash of a message's source and position, or of the content of a call or a timer. A call that is
	// repeated by hand has a new key, and a timer has a new due time if the handler that set it runs again.
	ID uint64 `json:"id"`
	// Attempt tells apart calls or timers that have the same content. For a message it is the sequence.
	Attempt uint64 `json:"attempt"`
	Type    uint32 `json:"type"`
	Kind    Kind   `json:"kind"`
}

// Evidence is what one death shows.
type Evidence uint8

// The grades of evidence.
const (
	Suspected  Evidence = iota // the handler was running, perhaps by chance
	Stuck                      // it had run for longer than the limit
	Overflowed                 // it overflowed its stack
	Repeated                   // it was already a suspect, and had not returned since
)

// Note says which handler is running. It has no pointers, because it lies in a mapped file.
// The node writes it with plain stores, which a process's death cannot lose.
type Note struct {
	Work
	Run      uint64 // a random id of the process, so that a copy of the Note counts as the same death
	Evidence Evidence
}

// MaxDeaths is how many of its latest deaths a node remembers.
const MaxDeaths = 32

// Death is the end of a process in a handler.
type Death struct {
	Work
	Run      uint64   `json:"run"`
	Evidence Evidence `json:"evidence"`
	Unix     int64    `json:"unix"`            // when the next process found it, in seconds
	Stack    string   `json:"stack,omitempty"` // only the node that died has this
}

// AppendDeaths encodes deaths for the peer.
func AppendDeaths(b []byte, deaths []Death) []byte {
	b = wire.AppendArray(b, len(deaths))
	for _, d := range deaths {
		for _, number := range [...]uint64{d.ID, d.Attempt, uint64(d.Type), uint64(d.Kind), d.Run, uint64(d.Evidence)} {
			b = wire.AppendUint(b, number)
		}
		b = wire.AppendInt(b, d.Unix)
	}
	return b
}

// ReadDeaths is the reverse of AppendDeaths.
func ReadDeaths(r *wire.Reader) (deaths []Death) {
	count := r.Array()
	if count > MaxDeaths {
		r.Fail(fmt.Errorf("a list of %d deaths is over the limit of %d", count, MaxDeaths))
		return nil
	}
	for range count {
		work := Work{ID: r.Uint(64), Attempt: r.Uint(64), Type: uint32(r.Uint(32)), Kind: Kind(r.Uint(8))}
		deaths = append(deaths, Death{Work: work, Run: r.Uint(64), Evidence: Evidence(r.Uint(8)), Unix: r.Int(64)})
	}
	return deaths
}
