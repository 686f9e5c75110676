// Package state has the Go types of the collections and optional fields in an app's state.
//
// An app does not construct these collections. It declares them as fields of entities in its model, and
// the generated getter of each field returns one:
//
//	account, _ := State(tx).Accounts().GetOrAdd("ann") // Accounts returns an EntityMap
//	account.Tags().Add("vip")                          // Tags returns a Set
//
// A collection holds either values or entities. Values, such as numbers and plain structs, are copied
// on the way in and on the way out, and are held by [Map], [OrderedMap], [Set], [List] and [Queue].
// Entities are changed in place through their setters, and are held by [EntityMap], [OrderedEntityMap],
// [EntityList], [EntityQueue] and [Child]. An [Index] finds a map's entities by a field other than
// their key.
//
// A collection is a handle into the state. It is valid until the handler returns, or until the entity
// that has the collection is deleted, and using it later panics. Changes are part of the handler's
// transaction. Only the item that changed is replicated, so replicating a change costs the same however
// large the collection is.
//
// A loop over a collection may change that collection.
package state

import "fmt"

// Optional is a value that may be absent, which is not the same as zero. The zero Optional is absent.
type Optional[T any] struct {
	Value   T // ignored unless Present
	Present bool
}

// Some returns an Optional that has a value.
func Some[T any](v T) Optional[T] { return Optional[T]{v, true} }

// Get returns the value, and whether it is present.
func (o Optional[T]) Get() (T, bool) { return o.Value, o.Present }

// Or returns the value if it is present, and otherwise the fallback.
func (o Optional[T]) Or(fallback T) T {
	if o.Present {
		return o.Value
	}
	return fallback
}

// String returns the value as fmt prints it, or "absent".
func (o Optional[T]) String() string {
	if o.Present {
		return fmt.Sprint(o.Value)
	}
	return "absent"
}
