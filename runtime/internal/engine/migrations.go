package engine

import (
	"log/slog"
	"slices"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

// Migrations sweeps the stale rows, each in a transaction of its own. Handlers migrate those that they
// meet first. Nothing is stored but the rows' versions, so a new primary goes on with whatever is still stale.
type Migrations struct {
	engine  *Engine
	sweeps  []*sweep
	indexes *Channel // which holds back work that would use an index that is not complete
}

// sweep is one pass over a table.
type sweep struct {
	store.Migrator
	next    uint32 // slot
	ended   bool
	failed  int
	failure string // the last
}

func (ms *Migrations) init(e *Engine) {
	*ms = Migrations{engine: e}
	for _, add := range e.binding.Migrations {
		add(e.binding.State)
	}
	ms.indexes = &Channel{table: &tableLimit{reason: "a migration is filling an index", used: ms.reindexing}}
	ms.rewind()
}

// rewind starts each sweep again, and so tries again the rows that have failed.
func (ms *Migrations) rewind() {
	ms.sweeps = nil
	for _, m := range ms.engine.binding.State.Store.Migrators() {
		ms.sweeps = append(ms.sweeps, &sweep{Migrator: m})
	}
}

func (ms *Migrations) reindexing() (tables int64) {
	for _, s := range ms.sweeps {
		if s.Reindexing() {
			tables++
		}
	}
	return tables
}

// HasWork reports whether Run would migrate anything.
func (ms *Migrations) HasWork() bool { return slices.ContainsFunc(ms.sweeps, (*sweep).hasWork) }

// hasWork is true again after the end if a reshard has brought more rows.
func (s *sweep) hasWork() bool { return s.Stale() > 0 && (!s.ended || s.Stale() > s.failed) }

// Run migrates rows for as long as the batch has room.
func (ms *Migrations) Run() {
	e := ms.engine
	start := len(e.Draft.ops)
	for _, s := range ms.sweeps {
		for !e.full && s.hasWork() {
			ms.advance(s)
		}
	}
	if len(e.Draft.ops) > start {
		e.Draft.attribute(start, cause.Origin{Kind: cause.Migration}, transport.Message{})
		e.Draft.Want()
	}
}

func (ms *Migrations) advance(s *sweep) {
	e := ms.engine
	if s.ended {
		*s = sweep{Migrator: s.Migrator}
	}
	slot, found := s.NextStale(s.next)
	if !found {
		s.ended = true
		return
	}
	s.next = slot + 1
	name, id := s.Entity()
	work := poison.Work{Kind: poison.Message, ID: uint64(id)<<32 | uint64(slot)}
	_, err := e.transact(&task{Work: work}, &txn.Handler{Handle: func(*txn.Tx, []byte) error { return s.Migrate(slot) }})
	e.CountWork()
	switch {
	case err != nil:
		s.failed++
		s.failure = txn.Describe(err)
		e.Report(slog.LevelError, "a migration has failed, so any handler that needs this row will too", func() []any {
			return []any{"entity", name, "cause", s.failure, "stack", stackOf(err)}
		})
	case s.Stale() == 0:
		e.config.Log.Info("a migration has ended", "entity", name)
	}
}

// Progress describes the migrations that have not ended.
func (ms *Migrations) Progress() (all []admin.Migration) {
	for _, s := range ms.sweeps {
		if name, _ := s.Entity(); s.Stale() > 0 {
			all = append(all, admin.Migration{Entity: name, Left: s.Stale(), Failed: min(s.failed, s.Stale()), Failure: s.failure})
		}
	}
	return all
}
