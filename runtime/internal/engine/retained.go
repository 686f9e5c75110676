package engine

import (
	"errors"
	"maps"
	"slices"

	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

var errRetainedStay = errors.New("retained segments stay with their pair, so an app that has shards or another site cannot have them")

// segments is the replicated account of the retained segments. Their bytes only pass through.
type segments struct {
	live     retained.Table
	restored retained.Table // as the snapshot had them
	drops    uint64
}

// Segments returns the retained segments, which the caller must not change.
func (e *Engine) Segments() retained.Table { return e.segments.live }

// TakeRestoredSegments returns those of the snapshot that the engine was restored from, once.
func (e *Engine) TakeRestoredSegments() retained.Table {
	restored := e.segments.restored
	e.segments.restored = retained.Table{}
	return restored
}

// SegmentsDropped returns how many have been, by this engine.
func (e *Engine) SegmentsDropped() uint64 { return e.segments.drops }

func (e *Engine) appendRetentions(changes []txn.Retention, limit int) error {
	if len(changes) > 0 && (e.config.HasOtherSite || e.place.Place.Count != 1) {
		return errRetainedStay
	}
	for _, c := range changes {
		if len(c.Data) == 0 {
			e.record = c.ID.AppendTo(op.Begin(e.record, op.Drop))
		} else if e.record = wire.AppendBytes(c.ID.AppendTo(op.Begin(e.record, op.Extend)), c.Data); len(e.record) > limit {
			return store.ErrTransactionTooLarge
		}
	}
	return nil
}

// commitRetentions applies a transaction's first operations, just as the backup will.
func (e *Engine) commitRetentions(ops []byte, count int) {
	e.reader.Reset(ops)
	for range count {
		e.applyToSegments(op.Read(&e.reader), &e.reader)
	}
}

func (e *Engine) applyToSegments(code op.Code, r *wire.Reader) {
	s := &e.segments
	switch id, gained := op.ApplyToSegments(code, r, s.live); {
	case code == op.Segment:
		s.restored[id] = s.live[id]
	case code == op.Drop:
		s.drops++
	case e.config.Retained != nil:
		e.config.Retained.Extend(id, s.live[id].Size-int64(len(gained)), gained)
	}
}

func (s *Scan) emitSegments() {
	s.Segments = maps.Clone(s.engine.segments.live)
	for _, id := range slices.SortedFunc(maps.Keys(s.Segments), retained.ID.Compare) {
		s.scratch = op.AppendSegment(s.scratch[:0], id, s.Segments[id])
		s.emit(s.scratch)
	}
}
