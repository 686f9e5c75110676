package glue

import (
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

type (
	// NoKey is the key of what has none.
	NoKey = store.NoKey
	// Codec describes the type of a key or an item.
	Codec[T any] = store.Codec[T]
	// Entity describes an entity type.
	Entity[K comparable, F any] = store.Entity[K, F]
	// Index describes an index of a map.
	Index[K comparable, F, I any] = store.Index[K, F, I]
	// Table holds all the entities of one type.
	Table[K comparable, F any] = store.Table[K, F]
	// Ref is a handle to an entity.
	Ref[K comparable, F any] = store.Ref[K, F]
)

// NewTable adds a table to a state.
func NewTable[K comparable, F any](s *State, entity Entity[K, F]) *Table[K, F] {
	table := store.NewTable(&s.Store, entity)
	if entity.Root {
		s.Root = table
	}
	return table
}

// AddEntities declares that a field of owner holds entities from a table.
func AddEntities[OK, K comparable, OF, F, E any](owner *Table[OK, OF], fieldID uint16, held *Table[K, F], wrap func(Ref[K, F]) E) store.Field[K, F, E] {
	return store.AddEntities(owner, fieldID, held, wrap)
}

// AddItems declares that a field of owner holds values.
func AddItems[OK, K comparable, OF, V any](owner *Table[OK, OF], fieldID uint16, name string, key Codec[K], value Codec[V]) store.Field[K, store.Item[V], V] {
	return store.AddItems(owner, fieldID, name, key, value)
}

// AddIndex adds an index to a map.
func AddIndex[K comparable, F, E, I any](f store.Field[K, F, E], index Index[K, F, I]) {
	store.AddIndex(f, index)
}

// Root returns the root of the state that a transaction changes.
func Root[F any](tx *Tx) Ref[NoKey, F] {
	table, ok := txn.StateOf(tx).Root.(*Table[NoKey, F])
	if !ok {
		panic("this is the State of another model than the app's; make one model that imports both")
	}
	return table.At(0)
}

// Collection returns an entity's collection, counting them in the order in which they were added.
func Collection[K comparable, V any, OK comparable, OF any](owner Ref[OK, OF], number int) store.Handle[K, V] {
	return store.HandleOf[K, V](owner, number)
}

// IndexOf returns one of a map's indexes, counting them in the order in which they were added.
func IndexOf[I any, K comparable, E any](m store.Handle[K, E], number int) store.Sorted[I, E] {
	return store.IndexOf[I](m, number)
}

// Derive returns what adds a hook for changes to the entities with an id.
func Derive[K comparable, F any](id int64, hook func(entity Ref[K, F], deleted bool)) func(*State) {
	return func(s *State) { store.TableOf[K, F](&s.Store, id).Derive(hook) }
}

// Migrate returns what adds a migration of the entities with an id.
func Migrate[K comparable, F any](id int64, version uint16, reindexes bool, run func(entity Ref[K, F]) error) func(*State) {
	return func(s *State) {
		store.TableOf[K, F](&s.Store, id).AddMigration(store.Migration[K, F]{Version: version, Reindexes: reindexes, Run: run})
	}
}
