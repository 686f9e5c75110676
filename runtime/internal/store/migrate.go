package store

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/model/wire"
)

// Each row of a type that has migrations holds its own version, in an ordinary field. So the version is
// replicated, moved and carried with the row, and a row that an earlier program adds is found to be stale.

var errReindexes = errors.New("this migration sets an indexed field, so its directive needs reindexes=true")

// ErrNoMigration is wrapped by the error for a row that is older than any migration that the program has.
var ErrNoMigration = errors.New("this program has no //tandem:migrate method")

// Reindexing is what a handler panics with if it uses an index that a migration has yet to complete.
type Reindexing struct{}

// Migration brings a row up from the version before.
type Migration[K comparable, F any] struct {
	Version   uint16
	Reindexes bool // it may set an indexed field
	Run       func(Ref[K, F]) error
}

// Migrator finds and migrates the stale rows of one table.
type Migrator interface {
	// Entity returns the name and the id of the table.
	Entity() (name string, id int64)
	// Stale returns how many rows are yet to be migrated.
	Stale() int
	// NextStale returns the first such row from a slot on.
	NextStale(from uint32) (slot uint32, found bool)
	// Migrate migrates one, in the transaction under way.
	Migrate(slot uint32) error
	// Reindexing reports whether the table's indexes must wait for that.
	Reindexing() bool
}

type migrator[K comparable, F any] struct {
	table      *Table[K, F]
	migrations []Migration[K, F]
	reindexes  bool
	stale      slab[struct{}] // by slot. Like an index, it is kept by each node for itself
	unindexed  *row[K, F]     // one that is being migrated, and must keep its place in the indexes
}

// AddMigration adds one to a table whose entity has a version.
func (t *Table[K, F]) AddMigration(migration Migration[K, F]) {
	m := t.migrator
	m.migrations = append(m.migrations, migration)
	m.reindexes = m.reindexes || migration.Reindexes
}

// Migrators returns one for each table whose entity has a version.
func (s *Store) Migrators() []Migrator { return s.migrators }

// Migrated reports whether the current transaction has migrated a row.
func (s *Store) Migrated() bool { return s.migrated }

func (m *migrator[K, F]) versionOf(r *row[K, F]) uint16 {
	return max(*m.table.entity.VersionOf(&r.fields), 1)
}

func (m *migrator[K, F]) watch(c *collection[K, F]) {
	c.orders = append(c.orders, order[K, F]{update: func(r *row[K, F], slot uint32) {
		isStale := r.live && m.versionOf(r) < m.table.entity.Version
		switch wasStale := m.stale.find(slot) != nil; {
		case isStale && !wasStale:
			m.stale.claim(slot)
		case wasStale && !isStale:
			m.stale.release(slot)
		}
	}})
	m.table.hasOrders = true
	m.table.fieldOrders = true
}

// migrationTo returns an error if the program lacks it.
func (m *migrator[K, F]) migrationTo(version uint16) (*Migration[K, F], error) {
	i := slices.IndexFunc(m.migrations, func(migration Migration[K, F]) bool { return migration.Version == version })
	if i < 0 {
		return nil, fmt.Errorf("a stored %s is at version %d, and %w for version %d", m.table.entity.Name, version-1, ErrNoMigration, version)
	}
	return &m.migrations[i], nil
}

// admit fails in unless a row that has been read from it can be migrated.
func (m *migrator[K, F]) admit(r *row[K, F], in *wire.Reader) {
	for version := m.versionOf(r); version < m.table.entity.Version; version++ {
		if _, err := m.migrationTo(version + 1); err != nil {
			in.At("").Fail(err)
			return
		}
	}
}

// current returns a row for a handler, which must never see one that is stale.
func (m *migrator[K, F]) current(slot uint32) Ref[K, F] {
	ref := m.table.At(slot)
	if m.stale.count > 0 && m.versionOf(ref.row) < m.table.entity.Version {
		if err := m.Migrate(slot); err != nil {
			panic(err)
		}
	}
	return ref
}

func (m *migrator[K, F]) checkIndexes() {
	if m.Reindexing() {
		panic(Reindexing{})
	}
}

func (m *migrator[K, F]) Migrate(slot uint32) error {
	t := m.table
	ref := t.At(slot)
	t.store.migrated = true
	defer func(outer *row[K, F]) { m.unindexed = outer }(m.unindexed) // an entity may hold others of its type
	for version := m.versionOf(ref.row); version < t.entity.Version; version++ {
		migration, err := m.migrationTo(version + 1)
		if err != nil {
			return err
		}
		m.unindexed = ref.row
		if migration.Reindexes {
			m.unindexed = nil
		}
		if err := migration.Run(ref); err != nil {
			return fmt.Errorf("migrating a %s to version %d: %w", t.entity.Name, migration.Version, err)
		}
	}
	*t.entity.VersionOf(ref.Write()) = t.entity.Version
	t.reorder(ref.row, slot)
	return nil
}

func (m *migrator[K, F]) Entity() (string, int64) { return m.table.entity.Name, m.table.entity.ID }
func (m *migrator[K, F]) Stale() int              { return m.stale.count }
func (m *migrator[K, F]) Reindexing() bool        { return m.reindexes && m.stale.count > 0 }

func (m *migrator[K, F]) NextStale(from uint32) (uint32, bool) { return m.stale.nextUsed(from) }
