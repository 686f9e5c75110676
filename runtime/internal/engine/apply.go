package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport/frame"
)

// ErrIncompatible is wrapped by the error for data that the app's model cannot read.
var ErrIncompatible = errors.New("this program's model cannot read the data")

// StartAt says which record the snapshot being restored follows.
func (e *Engine) StartAt(p Position) { e.last = p }

// Apply repeats what a record did. After an error the engine is not fit for use.
func (e *Engine) Apply(record journal.Record) error {
	e.last, e.lastNanos = record.Position, record.UnixNanos
	return e.Restore(record.Ops)
}

// Restore applies a chunk of a snapshot. Chunks and later records may be
// interleaved, in the order in which a primary made them.
func (e *Engine) Restore(ops []byte) error {
	r := &e.reader
	r.Reset(ops)
	r.Trust()
	for n := 0; r.More(); n++ {
		if n%store.Lookahead == 1 { // the first has shown which table is busy
			e.binding.State.Store.WarmUpdates(*r)
		}
		switch code := op.Read(r); code {
		case op.Insert, op.Update, op.Delete:
			e.binding.State.Store.Apply(code, r)
		case op.Send, op.Trim, op.Outbox, op.Queued:
			e.applyToOutbox(code, r)
		case op.Extend, op.Drop, op.Segment:
			e.applyToSegments(code, r)
		case op.Mark:
			e.applyMark(r)
		case op.Forget:
			e.sources.remove(r.Text())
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

func (e *Engine) applyMark(r *wire.Reader) {
	name := r.Raw()
	from := e.sources.byName[string(name)] // this form of lookup does not allocate
	if from == nil {
		from = e.sources.get(string(name))
	}
	from.mark, from.instance, from.movedIn = journal.ReadPosition(r), r.Uint(64), e.last.Seq
}

func (e *Engine) applyToOutbox(code op.Code, r *wire.Reader) {
	id := uint32(r.Uint(32))
	c := e.channelByID(id)
	switch {
	case c == nil:
		r.Fail(fmt.Errorf("the model has no channel with id %d", id))
	case code == op.Send:
		c.Outbox.Add(e.last.Epoch, uint32(r.Uint(32)), r.Raw())
	case code == op.Trim:
		c.Outbox.Trim(journal.ReadPosition(r))
	case code == op.Outbox:
		c.Outbox.Restore(journal.ReadPosition(r), journal.ReadPosition(r))
	default:
		batch := frame.Batch{First: journal.ReadPosition(r), Packed: r.Raw()}
		if last, err := batch.Check(); err != nil {
			r.Fail(err)
		} else {
			c.Outbox.Backfill(batch, last)
		}
	}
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
