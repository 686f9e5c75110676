// Package replicatest drives a replica for a test of another of a node's parts.
package replicatest

import (
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// Settle advances a replica whose log is all fsynced, and runs its calls until it has no more.
func Settle(r *replica.Replica, witness *register.Memory, last journal.Position, now time.Duration) {
	for {
		r.SetTime(now)
		r.Advance(last, last.Seq, last.Seq)
		kind, ok := r.Calls.Next()
		if !ok {
			return
		}
		switch call := r.Calls.Start(kind); kind {
		case replica.Swap:
			witness.Value = register.Swapped(witness.Value, call.Old, call.Next)
			r.Calls.Observed(witness.Value)
		case replica.Read:
			r.Calls.Observed(witness.Value)
		default:
			r.Calls.Done()
		}
	}
}
