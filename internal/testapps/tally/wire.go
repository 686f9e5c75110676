package tally

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/app"
)

// Wirer passes wires between tellers, by the app's messages to itself, an effect and a deferred reply.
type Wirer struct {
	// Bank is the outside system.
	Bank func(e app.Effect, m *Carry) (receipt string, err error)
}

// count adds one to the count for another teller.
func count(counts []uint64, other int32) []uint64 {
	counts = slices.Concat(counts, make([]uint64, max(int(other)+1-len(counts), 0)))
	counts[other]++
	return counts
}

//tandem:handler
func (*Wirer) onWire(tx *app.Tx, m *Wire) (*Wired, error) {
	counts, _ := State(tx).Given().Get(m.Giver)
	counts = count(counts, m.Taker)
	State(tx).Given().Put(m.Giver, counts)
	tx.SendSelf(&Carry{Giver: m.Giver, Taker: m.Taker, Number: m.Number, Count: counts[m.Taker], Ticket: tx.Defer(time.Hour)})
	return nil, app.Later
}

//tandem:handler
func (*Wirer) onCarry(tx *app.Tx, m *Carry) error {
	counts, _ := State(tx).Taken().Get(m.Taker)
	counts = count(counts, m.Giver)
	State(tx).Taken().Put(m.Taker, counts)
	if counts[m.Giver] != m.Count {
		return fmt.Errorf("wire %d from teller %d has come as number %d", m.Count, m.Giver, counts[m.Giver])
	}
	tx.Start(m)
	return nil
}

//tandem:effect concurrency=3 timeout=300ms attempts=1000 backoff=5ms
func (w *Wirer) carry(_ context.Context, e app.Effect, m *Carry) (*Wired, error) {
	receipt, err := w.Bank(e, m)
	return &Wired{Receipt: receipt, Count: m.Count}, err
}

//tandem:answer
func (*Wirer) onCarried(tx *app.Tx, m *Carry, wired *Wired, err error) error {
	if _, found := State(tx).Taken().Get(m.Taker); err != nil || !found {
		return fmt.Errorf("wire %d has failed, or has come back to another shard: %w", m.Number, err)
	}
	Totals.Send(tx, &Landed{Number: m.Number})
	return tx.Reply(m.Ticket, wired)
}
