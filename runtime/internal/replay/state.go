package replay

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/op"
)

// State is all that a node replicates, held without generated code. After any
// error it is not fit for use.
type State struct {
	Position journal.Position // of the last record applied
	Time     time.Time        // and its time

	// These are nil until a model has been read.
	Schema  *model.Schema
	Codec   *jsonform.Codec
	Root    *Row // also nil if the model has no state
	Runtime *Row // the root of the timers, and the rest of the runtime's own

	Segments   retained.Table         // without their bytes
	ExtendedAt map[retained.ID]uint64 // the last record that added to each, of those that have grown since the snapshot

	tables   map[int64]*Table
	values   map[string]*model.Struct
	sources  map[string]watermark
	outboxes map[uint32]*outbox
	serial   uint64
	loaded   bool // the snapshot has ended, so every row comes after its owner

	in          wire.Reader
	causes      []cause.Cause
	transaction Transaction
	unsettled   []*Collection
	scratch     []byte
}

// NewState returns a state that awaits a snapshot's chunks, and then Loaded.
func NewState() *State {
	return &State{Time: time.Unix(0, 0).UTC(), Segments: retained.Table{}, ExtendedAt: map[retained.ID]uint64{}, tables: map[int64]*Table{}, sources: map[string]watermark{}, outboxes: map[uint32]*outbox{}}
}

// Restore applies a chunk of a snapshot.
func (s *State) Restore(ops []byte) error { return s.apply(ops) }

// Loaded ends the snapshot, which follows a record.
func (s *State) Loaded(at journal.Position) error {
	s.Position, s.loaded = at, true
	s.settle()
	rows := 0
	for _, table := range s.tables {
		rows += len(table.rows)
	}
	for range s.Rows() {
		rows--
	}
	if rows > 0 {
		return fmt.Errorf("%d of the snapshot's rows are missing, or belong to nothing", rows)
	}
	return nil
}

// Apply repeats what the next record did. If visit is not nil, it is called
// after each transaction that changed or sent something, with the state as that left it.
func (s *State) Apply(record journal.Record, visit func(*Transaction) error) (err error) {
	if record.Seq != s.Position.Seq+1 || record.Epoch < s.Position.Epoch {
		return fmt.Errorf("record %v cannot follow %v", record.Position, s.Position)
	}
	s.Position, s.Time = record.Position, record.Time()
	if s.causes, err = cause.Parse(s.causes[:0], record.Causes, len(record.Ops)); err != nil {
		return err
	}
	s.transaction.Index = 0
	done := 0
	for i := range s.causes {
		c := &s.causes[i]
		if err := s.transact(nil, record.Ops[done:c.Start], visit); err != nil {
			return err
		}
		if err := s.transact(c, record.Ops[c.Start:c.End], visit); err != nil {
			return err
		}
		done = c.End
	}
	return s.transact(nil, record.Ops[done:], visit)
}

func (s *State) transact(why *cause.Cause, ops []byte, visit func(*Transaction) error) error {
	if len(ops) == 0 {
		return nil
	}
	t := &s.transaction
	*t = Transaction{Position: s.Position, Index: t.Index, Time: s.Time, Cause: why, Changes: t.Changes[:0], Sends: t.Sends[:0]}
	if err := s.apply(ops); err != nil {
		return err
	}
	s.settle()
	if err := checkOrphans(t.Changes); err != nil || len(t.Changes)+len(t.Sends) == 0 {
		return err
	}
	defer func() { t.Index++ }()
	if visit == nil {
		return nil
	}
	return visit(t)
}

func (s *State) apply(ops []byte) error {
	in := &s.in
	in.Reset(ops)
	for in.More() {
		switch code := op.Read(in); code {
		case op.Insert, op.Update, op.Delete:
			s.applyToRow(code, in)
		case op.Send, op.Trim, op.Outbox, op.Queued:
			s.applyToOutbox(code, in)
		case op.Extend, op.Drop, op.Segment:
			id, _ := op.ApplyToSegments(code, in, s.Segments)
			delete(s.ExtendedAt, id)
			if code == op.Extend {
				s.ExtendedAt[id] = s.Position.Seq
			}
		case op.Watermark:
			name := in.Text()
			s.sources[name] = watermark{journal.ReadPosition(in), in.Uint(64)}
		case op.Forget:
			delete(s.sources, in.Text())
		case op.Model:
			s.applyModel(in)
		case op.Time:
			s.Time = time.Unix(0, in.Int(64)).UTC()
		default:
			in.Fail(errors.New("an operation is of no known kind"))
		}
	}
	return in.Err()
}

func (s *State) applyModel(in *wire.Reader) {
	schema, err := model.Decode(in.Text())
	switch {
	case err != nil:
		in.Fail(err)
	case s.Schema != nil && len(schema.Breaks(s.Schema)) > 0 && len(s.Schema.Breaks(schema)) > 0:
		// It may be the older of the two: an upgraded backup's snapshot has its own model, not its primary's.
		in.Fail(fmt.Errorf("the model cannot read what came before it: %s", schema.Breaks(s.Schema)[0]))
	default:
		s.Adopt(schema)
	}
}

func (s *State) settle() {
	for _, c := range s.unsettled {
		c.settle()
	}
	clear(s.unsettled)
	s.unsettled = s.unsettled[:0]
}
