package engine

import (
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/move"
)

// audit is the task of finding misplaced entries: those whose keys another shard
// owns. Handlers may run between its steps, since they cannot add such an entry.
type audit struct {
	engine *Engine
	fields []*partitionedField // that are yet to be finished
	cursor uint64              // in the first of them
	found  move.Misplaced
}

func (e *Engine) newAudit() *audit {
	if e.place.IsOnlyShard() {
		return &audit{engine: e}
	}
	return &audit{engine: e, fields: e.partitioned}
}

func (a *audit) stop() {}

func (a *audit) advance([]byte) (move.Answer, error) {
	const slotsPerClockRead = 1024
	for len(a.fields) > 0 {
		a.cursor = a.engine.root().ScanKeys(a.fields[0].id, a.cursor, slotsPerClockRead, a.check)
		if a.cursor == 0 {
			a.fields = a.fields[1:]
		}
		if a.engine.config.Overdue() {
			break
		}
	}
	return move.Answer{Done: len(a.fields) == 0, Misplaced: a.found}, nil
}

func (a *audit) check(key []byte) {
	field := a.fields[0]
	if field.Owns(key) {
		return
	}
	a.found.Count++
	if len(a.found.Examples) < move.MaxExamples {
		a.found.Examples = append(a.found.Examples, fmt.Sprintf("key %s of %s", field.keyText(key), field.name))
	}
}
