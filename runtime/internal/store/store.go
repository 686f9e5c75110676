// Package store holds an app's entities, and tracks changes to them.
//
// Each entity type has a table of rows in pages, which the garbage collector
// need not look into unless the fields hold strings or lists. The first change
// to a row in a transaction copies the row aside. That one copy serves to undo
// the change, to find the fields that differ, and to give a snapshot in
// progress the row as it was.
//
// Whatever a collection holds is a row too, be it an entity or a number in a
// list. So there are three operations in all, and each is as small as its change.
package store

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/internal/prefetch"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
)

// Store is the state of one app. It belongs to one goroutine.
type Store struct {
	// OnHookPanic receives what a derive hook panicked with.
	OnHookPanic func(entity string, value any)

	tables  []table
	byID    map[int64]table
	recent  [8]recentTable // by the low bits of their ids, to spare each operation a search of byID
	turn    uint64         // handles are valid only in the turn that made them
	changes []change       // in the order in which rows were first touched
	orphans []orphans
	scan    scan
	scouted wire.Reader    // scratch
	burst   prefetch.Burst // likewise

	confinement confinement

	migrators []Migrator
	migrated  bool // the transaction has migrated a row
}

// table is a Table of any type.
type table interface {
	appendChange(b []byte, undo int) ([]byte, error)
	commit(undo int)
	rollBack(undo int)
	forgetUndo()
	apply(code op.Code, r *wire.Reader)
	scanFrom(slot uint32) (next uint32, more bool)
	size() int
	id() int64
	prefetchFor(code op.Code, in *wire.Reader)
	ownedFields() []ownedField
	appendFields(b []byte, slot uint32) []byte
	setFields(slot uint32, in *wire.Reader)
	holdingOf(slot uint32) holding
	undoSlot(undo int) uint32
	appendDelta(b []byte, undo int) []byte
	carry(layout []Carried)
	beginScan()
	holdFor(ownerID int64, fieldID uint16) ownedField
	own(field ownedField)
	stored(slot uint32) (Stored, bool)
	slots() uint64
}

type recentTable struct {
	id    int64
	table table
}

// tableWithID returns nil if there is none.
func (s *Store) tableWithID(id int64) table {
	recent := &s.recent[uint64(id)%uint64(len(s.recent))]
	if recent.id != id || recent.table == nil {
		*recent = recentTable{id, s.byID[id]}
	}
	return recent.table
}

type change struct {
	table table
	undo  int
}

// Entities returns how many entities there are, the root included.
func (s *Store) Entities() (n int) {
	for _, t := range s.tables {
		if t.id() > 0 {
			n += t.size()
		}
	}
	return n
}

// Changed reports whether the current transaction has written anything.
func (s *Store) Changed() bool { return len(s.changes) > 0 }

// AppendChanges appends the operations that bring a replica up to date with
// the current transaction. It fails if b grows past limit.
func (s *Store) AppendChanges(b []byte, limit int) ([]byte, error) {
	for _, c := range s.changes {
		var err error
		if b, err = c.table.appendChange(b, c.undo); err != nil {
			return b, err
		}
		if len(b) > limit {
			return b, ErrTransactionTooLarge
		}
	}
	return b, nil
}

// ErrTransactionTooLarge is the error for a handler that does too much at once.
var ErrTransactionTooLarge = errors.New("the handler's changes and sends are over the limit of 32 MiB")

// Commit makes the current transaction final, and runs the derive hooks.
func (s *Store) Commit() {
	s.turn++
	for _, c := range s.changes {
		c.table.commit(c.undo)
	}
	s.endTransaction()
}

// RollBack undoes the current transaction.
func (s *Store) RollBack() {
	s.turn++
	for i := len(s.changes) - 1; i >= 0; i-- {
		s.changes[i].table.rollBack(s.changes[i].undo)
	}
	s.endTransaction()
}

func (s *Store) endTransaction() {
	for _, c := range s.changes {
		if c.undo == 0 {
			c.table.forgetUndo()
		}
	}
	s.changes = s.changes[:0]
	s.migrated = false
}

// Apply carries out an Insert, Update or Delete whose code has been read from
// r. If it fails r, the store is no longer fit for use.
func (s *Store) Apply(code op.Code, r *wire.Reader) {
	id := r.Int(64)
	t := s.tableWithID(id)
	if t == nil {
		r.Fail(fmt.Errorf("the model has no entity or collection with id %d", id))
		return
	}
	t.apply(code, r)
}
