// Package replay reads a node's folder, beside the node if it is running, and
// rebuilds its state from the model that the journal carries.
//
// Open gives a Folder, and that a Reader from any retained sequence. The reader
// hands over whole transactions, each with its cause, its inserts, updates and
// deletes, and its sends. It stops at the last record known to be stable, and
// carries on after Folder.Refresh. Stable records are the same on both nodes
// of a pair, so a Position from one node's folder is good in the other's.
//
// Values stay MessagePack. Their types are in each row's Table, and State.Codec prints them.
package replay

import (
	"errors"
	"fmt"
	"io"

	"github.com/tandem-platform/tandem/journal"
)

// Reader applies a folder's records to a state, in order.
type Reader struct {
	State *State

	folder  *Folder
	records *journal.Cursor
}

// Load returns the state that a snapshot holds.
func Load(snapshot journal.File) (*State, error) {
	s := NewState()
	at, err := snapshot.ReadSnapshot(s.Restore)
	if err != nil {
		return nil, err
	}
	if err := s.Loaded(at); err != nil {
		return nil, &journal.Damage{File: snapshot.Name, Cause: err}
	}
	return s, nil
}

// Read returns a reader whose state is that after a record.
func (f *Folder) Read(after uint64) (*Reader, error) {
	if err := f.check(after); err != nil {
		return nil, err
	}
	snapshot, _ := f.SnapshotBefore(after)
	state, err := Load(snapshot)
	if err != nil {
		return nil, err
	}
	r := &Reader{State: state, folder: f, records: f.Records(snapshot.Seq)}
	return r, r.ReadTo(after, nil)
}

// Next applies one record, as State.Apply does, and returns it. That is valid
// until the next call. At the folder's End it returns io.EOF.
func (r *Reader) Next(visit func(*Transaction) error) (journal.Record, error) {
	if r.folder.Interrupted != nil {
		if err := r.folder.Interrupted(); err != nil {
			return journal.Record{}, err
		}
	}
	if r.State.Position.Seq >= r.folder.End() {
		return journal.Record{}, io.EOF
	}
	record, err := r.records.Next()
	if err != nil {
		return record, err
	}
	var visitErr error
	err = r.State.Apply(record, func(t *Transaction) error {
		if visit != nil {
			visitErr = visit(t)
		}
		return visitErr
	})
	if err != nil && (visitErr == nil || errors.Is(visitErr, ErrValue)) {
		return record, r.records.Blame(fmt.Errorf("record %v: %w", record.Position, err))
	}
	return record, err
}

// ReadTo calls Next until the state is that after a record.
func (r *Reader) ReadTo(seq uint64, visit func(*Transaction) error) error {
	for r.State.Position.Seq < seq {
		if _, err := r.Next(visit); err != nil {
			return err
		}
	}
	return nil
}

// Stored returns the last record as it is on disk.
func (r *Reader) Stored() []byte { return r.records.Block() }
