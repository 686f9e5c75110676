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

// ErrRetainedStay is the error for retaining segments in an app that has shards or another site.
var ErrRetainedStay = errors.New("retained segments stay with their pair, so an app that has shards or another site cannot have them")

// Segments is the replicated account of the retained segments. Their bytes only pass through.
type Segments struct {
	live     retained.Table
	restored retained.Table // as the snapshot had them
	dropped  uint64
	writes   *retained.Writes // may be nil
}

// Live returns each segment's size and checksum. The caller must not change the table.
func (s *Segments) Live() retained.Table { return s.live }

// TakeRestored returns the segments of the snapshot that the engine was restored from, once.
func (s *Segments) TakeRestored() retained.Table {
	restored := s.restored
	s.restored = retained.Table{}
	return restored
}

// Dropped returns how many segments this engine has dropped.
func (s *Segments) Dropped() uint64 { return s.dropped }

func appendRetentions(ops []byte, changes []txn.Retention, limit int) ([]byte, error) {
	for _, c := range changes {
		if len(c.Data) == 0 {
			ops = c.ID.AppendTo(op.Begin(ops, op.Drop))
			continue
		}
		ops = wire.AppendBytes(c.ID.AppendTo(op.Begin(ops, op.Extend)), c.Data)
		if len(ops) > limit {
			return ops, store.ErrTransactionTooLarge
		}
	}
	return ops, nil
}

// commit applies the first operations of a primary's transaction, just as the backup will.
func (s *Segments) commit(r *wire.Reader, ops []byte, count int) {
	r.Reset(ops)
	for range count {
		s.apply(op.Read(r), r)
	}
}

func (s *Segments) apply(code op.Code, r *wire.Reader) {
	id, gained := op.ApplyToSegments(code, r, s.live)
	switch {
	case code == op.Segment:
		s.restored[id] = s.live[id]
	case code == op.Drop:
		s.dropped++
	case s.writes != nil:
		s.writes.Extend(id, s.live[id].Size-int64(len(gained)), gained)
	}
}

func (s *Scan) emitSegments() {
	s.Segments = maps.Clone(s.engine.Segments.live)
	for _, id := range slices.SortedFunc(maps.Keys(s.Segments), retained.ID.Compare) {
		s.scratch = op.AppendSegment(s.scratch[:0], id, s.Segments[id])
		s.emit(s.scratch)
	}
}
