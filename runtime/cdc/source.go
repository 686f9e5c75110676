package cdc

import (
	"context"
	"errors"
	"io"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// view is a node's folder, whichever history the node has in it.
type view struct {
	dir    string
	folder *replay.Folder // nil until it is opened, and after an error
}

// look brings the view up to date. If it reports that the folder was opened
// afresh, nothing that was read from it before is of use.
func (v *view) look() (afresh bool, err error) {
	if v.folder != nil {
		now, err := datadir.ReadFolder(journal.ReadOnly{}, v.dir)
		if err == nil && now.ID == v.folder.Node.ID && now.Cluster == v.folder.Node.Cluster && v.folder.Refresh() == nil {
			return false, nil
		}
		v.close()
	}
	v.folder, err = replay.Open(journal.ReadOnly{}, v.dir)
	return true, err
}

func (v *view) close() {
	if v.folder != nil {
		v.folder.Close()
		v.folder = nil
	}
}

// source is a copy of a node's state, which makes whole rows of the journal's deltas.
type source struct {
	view
	reader *replay.Reader // nil until the first seek
	layout *layout
	schema *model.Schema // the last that the layout was checked against
}

func (s *source) look() error {
	afresh, err := s.view.look()
	if afresh {
		s.forget()
	}
	return err
}

func (s *source) forget() { *s = source{view: s.view} }

// record returns the sequence that the state follows, or 0 if there is no state.
func (s *source) record() uint64 {
	if s.reader == nil {
		return 0
	}
	return s.reader.State.Position.Seq
}

// checkpoint returns that of a sink which has the state.
func (s *source) checkpoint() Checkpoint {
	state := s.reader.State
	return Checkpoint{s.folder.Node.Cluster, state.Position.Epoch, state.Position.Seq, state.Time.UnixNano(), s.currentLayout().hash}
}

func (s *source) currentLayout() *layout {
	if state := s.reader.State; state.Schema != s.schema {
		// Each new primary states its model, which is seldom a new one.
		if next := newLayout(state); s.layout == nil || next.hash != s.layout.hash {
			s.layout = next
		}
		s.schema = state.Schema
	}
	return s.layout
}

// seek makes the state that after a retained record. Going back means loading a snapshot.
func (s *source) seek(ctx context.Context, record uint64) (err error) {
	s.folder.Interrupted = ctx.Err
	if s.reader != nil && s.record() <= record && s.record() >= s.folder.First() {
		return s.reader.ReadTo(record, nil)
	}
	s.forget()
	s.reader, err = s.folder.Read(record)
	return err
}

var ops = [...]Op{op.Insert: Insert, op.Update: Update, op.Delete: Delete}

// read adds the changes of whole records to a list, as far as the last that is
// stable. It reports whether the batch must end: it is full, or the tables have changed.
func (s *source) read(list *changeList) (mustEnd bool, err error) {
	add := func(t *replay.Transaction) error {
		tables := s.currentLayout().byID
		for _, c := range t.Changes {
			if table := tables[c.Row.Table.ID]; table != nil { // else it is the runtime's own
				list.add(Change{ops[c.Kind], table, t.Position.Seq, t.Index, t.Time.UnixNano(), c.Row, c.Old, c.New})
			}
		}
		return nil
	}
	for first := s.currentLayout(); !list.isFull() && s.currentLayout() == first; {
		if _, err := s.reader.Next(add); errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}
