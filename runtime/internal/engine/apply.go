package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/op"
)

// ErrIncompatible is wrapped by the error for data that the app's model cannot read.
var ErrIncompatible = errors.New("this program's model cannot read the data")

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
			if err := e.CanRead(r.Text()); err != nil {
				r.Fail(err)
			}
		case op.Time:
			e.lastNanos = r.Int(64)
		default:
			r.Fail(errors.New("an operation is of no known kind"))
		}
	}
	return r.Err()
}

// CanRead returns an error unless the app's model can read data written under schema.
func (e *Engine) CanRead(schema string) error {
	if schema == e.Schema() {
		return nil
	}
	theirs, err := model.Decode(schema)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrIncompatible, err)
	}
	if breaks := e.schema.Breaks(theirs); len(breaks) > 0 {
		return fmt.Errorf("%w: %s", ErrIncompatible, strings.Join(breaks, "; "))
	}
	return nil
}
