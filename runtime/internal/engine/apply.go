package engine

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// StartAt says which record the snapshot being restored follows.
func (e *Engine) StartAt(p Position) { e.last = p }

// Apply repeats what a record did. After an error the engine is not fit for use.
func (e *Engine) Apply(record journal.Record) error {
	e.last = record.Position
	e.lastNanos = record.UnixNanos
	return e.Restore(record.Ops)
}

// Restore applies a chunk of a snapshot. Chunks and later records may be
// interleaved, in the order in which a primary made them.
func (e *Engine) Restore(ops []byte) error {
	r := &e.reader
	r.Reset(ops)
	r.Trust()
	rows := &e.binding.State.Store
	scout := rows.NewScout(ops)
	for r.More() {
		switch code := op.Read(r); code {
		case op.Insert, op.Update, op.Delete:
			scout.Advance(code, r.Offset())
			rows.Apply(code, r)
		case op.Send, op.Trim, op.Outbox, op.Queued:
			e.Channels.apply(code, r, e.last.Epoch)
		case op.Extend, op.Drop, op.Segment:
			e.Segments.apply(code, r)
		case op.Watermark:
			e.Sources.apply(r, e.last.Seq)
		case op.Forget:
			e.Sources.remove(r.Text())
		case op.Model:
			if err := e.Data.meet(r.Text()); err != nil {
				r.Fail(err)
			}
		case op.Time:
			e.lastNanos = r.Int(64)
		default:
			r.Fail(errors.New("an operation is of no known kind"))
		}
	}
	if errors.Is(r.Err(), store.ErrNoMigration) {
		return fmt.Errorf(`%w: %w; put that back, and delete it only once the migration has ended and "tandem snapshot" has been run`, ErrIncompatible, r.Err())
	}
	return r.Err()
}
