// Package cdc is change data capture for a Tandem app. It reads the changes to the app's state from a
// node's journal, and writes them to a [Sink], such as a SQL database. It needs none of the app's code,
// and the node never waits for it.
//
// [Run] captures in any process that can read the node's data folder, and [Extension] captures inside
// the node. The sinks are in the packages sqlite, postgres and jsonl below this one, so that an app
// links only the sinks that it imports.
//
// Changes reach a sink as rows of tables, with one [Table] for each type of entity. They come in
// batches, and the sink stores a [Checkpoint] with each batch, so that each change is applied exactly
// once. docs/cdc.md is the manual.
package cdc

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// Sink is the destination of captured changes. It stores a [Checkpoint] atomically with the changes,
// which is why each change is applied exactly once. Its methods are called one at a time, and are
// called again after an error.
type Sink interface {
	// Checkpoint returns the Through of the last batch committed, by any process.
	// For a new sink that is the zero value.
	Checkpoint(ctx context.Context) (Checkpoint, error)

	// Commit stores a batch and its Through: all of it, or none. If the sink is not
	// at the batch's After, it returns ErrMoved. It must not keep the batch.
	Commit(ctx context.Context, batch *Batch) error

	// String names the sink, in logs and for its hold on the journal. It has no secrets.
	String() string
}

// ErrMoved is the error for a batch that does not start at the sink's checkpoint, because another
// capturer has moved the checkpoint.
var ErrMoved = errors.New("the sink is not at the batch's start")

// Checkpoint is the position in the journal up to which a sink has the changes. A checkpoint means the
// same on both nodes of a pair.
type Checkpoint struct {
	Cluster   string `json:"cluster"`
	Epoch     uint64 `json:"epoch"`
	Record    uint64 `json:"record"`
	UnixNanos int64  `json:"unix_nanos"` // the record's time
	Layout    string `json:"layout"`     // a hash of all in the model that shapes the tables
}

// Time returns when the record was made.
func (c Checkpoint) Time() time.Time { return time.Unix(0, c.UnixNanos).UTC() }

// Batch holds the changes made by a run of stable records. It never splits a transaction.
type Batch struct {
	After, Through Checkpoint

	// Tables are those of the model at Through.
	Tables []*Table

	// Changes are in the order in which they were made. If Options.Window is set,
	// they are merged, as Net merges them.
	Changes []Change

	// Snapshot, unless it is nil, inserts every row that there is at Through, table by
	// table. It replaces all that the sink has, with the effects of Changes. A sink gets
	// one when it is new, when it has been left behind, and when the Tables change.
	Snapshot iter.Seq[Change]

	net func() []Change
}

// Net returns the batch's changes merged, so that each row has one change at most. The deletes come
// first, so a key or an id is free before it is used again.
func (b *Batch) Net() []Change {
	if b.net == nil {
		return b.Changes
	}
	return b.net()
}

// Op is what a Change did.
type Op uint8

// The kinds of change.
const (
	Insert Op = iota + 1
	Update
	Delete
)

func (o Op) String() string {
	return [...]string{Insert: "insert", Update: "update", Delete: "delete"}[o]
}

// Change is what happened to one row. Deleting an entity deletes each row that it held.
type Change struct {
	Op    Op
	Table *Table

	// Record and Transaction identify the handler's run that made the change. Transaction counts
	// within the record. For changes that were merged, they identify the last run.
	Record      uint64
	Transaction int

	unixNanos int64
	row       *replay.Row
	was, now  replay.Fields
}

// ID returns the row's _id. It is unique in the table, but may be used again after the row is deleted.
func (c Change) ID() int64 { return int64(c.row.Slot()) }

// Time returns the tx.Now() of the change.
func (c Change) Time() time.Time { return time.Unix(0, c.unixNanos).UTC() }

// Path returns where the row is, such as vehicles/bus-7/visits/3. An item of a list
// or a queue is # and its ID.
func (c Change) Path() string { return c.Table.layout.state.LastingPathOf(c.row) }

// AppendNew appends the row as it was after the change, as one value for each of the table's columns.
// For a Delete it appends nothing.
func (c Change) AppendNew(values []Value) []Value {
	if c.Op == Delete {
		return values
	}
	return c.Table.appendValues(values, c.row, c.now)
}

// AppendOld appends the row as it was before the change, as one value for each of the table's columns.
// For an Insert it appends nothing.
func (c Change) AppendOld(values []Value) []Value {
	if c.Op == Insert {
		return values
	}
	return c.Table.appendValues(values, c.row, c.was)
}
