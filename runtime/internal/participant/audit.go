package participant

import (
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/move"
)

// audit is the task of finding misplaced entries: those whose keys another shard
// owns. Handlers may run between its steps, since they cannot add such an entry.
type audit struct {
	shard   *engine.Shard
	overdue func() bool
	fields  []*engine.PartitionedField // that are yet to be finished
	cursor  uint64                     // in the first of them
	found   move.Misplaced
}

func newAudit(e *engine.Engine, overdue func() bool) *audit {
	a := &audit{shard: &e.Shard, overdue: overdue}
	if standing := e.Shard.Standing(); !standing.IsOnlyShard() {
		a.fields = e.Shard.Partitioned
	}
	return a
}

func (a *audit) stop() {}

func (a *audit) advance([]byte) (move.Answer, error) {
	const slotsPerClockRead = 1024
	for len(a.fields) > 0 {
		a.cursor = a.shard.Root().ScanKeys(a.fields[0].ID, a.cursor, slotsPerClockRead, a.check)
		if a.cursor == 0 {
			a.fields = a.fields[1:]
		}
		if a.overdue() {
			break
		}
	}
	return move.Answer{Done: len(a.fields) == 0, Misplaced: a.found}, nil
}

func (a *audit) check(key []byte) {
	if field := a.fields[0]; !field.Owns(key) {
		a.found.Count++
		if len(a.found.Examples) < move.MaxExamples {
			a.found.Examples = append(a.found.Examples, field.Describe(key))
		}
	}
}
