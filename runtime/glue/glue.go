// Package glue joins generated code to the runtime. Nothing here is for
// hand-written code: see package app.
package glue

import (
	"errors"
	"math"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// SupportsGeneratedCodeV1 is named by generated code, so that a runtime too
// old for it fails the build.
const SupportsGeneratedCodeV1 = true

type (
	// Binding is an app's handlers, joined to an empty state.
	Binding = txn.Binding
	// Tx is the transaction of one handler.
	Tx = txn.Tx
	// State is the state of one app.
	State = txn.State
	// NoKey is the key of the root.
	NoKey = struct{}
	// Entity describes an entity type.
	Entity[K comparable, F any] = store.Entity[K, F]
	// Table holds all the entities of one type.
	Table[K comparable, F any] = store.Table[K, F]
	// Ref is a handle to an entity.
	Ref[K comparable, F any] = store.Ref[K, F]
	// Map is a handle to one entity's map.
	Map[K comparable, F any] = store.Map[K, F]
)

// ErrUnhandled is what dispatch returns for a message that has no handler.
var ErrUnhandled = errors.New("the app has no handler for this message")

// NewTable adds a table to a state.
func NewTable[K comparable, F any](s *State, entity Entity[K, F]) *Table[K, F] {
	return store.NewTable(&s.Store, entity)
}

// AddMap declares that a field of owner is a map of the entities in held.
func AddMap[OK, K comparable, OF, F any](owner *Table[OK, OF], fieldID uint16, held *Table[K, F]) {
	store.AddMap(owner, fieldID, held)
}

// MapOf returns an entity's map, counting them in the order of AddMap.
func MapOf[K comparable, F any, OK comparable, OF any](owner Ref[OK, OF], number int) Map[K, F] {
	return store.MapOf[K, F](owner, number)
}

// Root returns the root of the state that a transaction changes.
func Root[F any](tx *Tx, id uint16) Ref[NoKey, F] {
	return store.TableOf[NoKey, F](&txn.StateOf(tx).Store, id).Root()
}

// Derive adds a hook for changes to the entities with an id.
func Derive[K comparable, F any](s *State, id uint16, hook func(entity Ref[K, F], deleted bool)) {
	store.TableOf[K, F](&s.Store, id).Derive(hook)
}

// BeginSend returns the buffer to which to append a message for EndSend.
func BeginSend(tx *Tx) []byte { return txn.BeginSend(tx) }

// EndSend sends the message that was appended to b.
func EndSend(tx *Tx, b []byte, channelID, messageType uint16) {
	txn.EndSend(tx, b, channelID, messageType)
}

// Instant is a time as an entity stores it: without a pointer for the garbage
// collector to follow. Its zero value is the zero time.
type Instant struct {
	seconds int64
	nanos   int32
}

// unixEpoch is in seconds after the zero time.
const unixEpoch = 62_135_596_800

// InstantOf converts a time.
func InstantOf(t time.Time) Instant { return Instant{t.Unix() + unixEpoch, int32(t.Nanosecond())} }

// Time returns the instant, in UTC.
func (i Instant) Time() time.Time { return time.Unix(i.seconds-unixEpoch, int64(i.nanos)).UTC() }

// Normal returns a time as a replica would have it: in UTC, with no monotonic reading.
func Normal(t time.Time) time.Time { return t.UTC().Round(0) }

// SameFloat compares bits, so that NaN is itself and -0 is not 0.
func SameFloat[Float float32 | float64](a, b Float) bool {
	return math.Float64bits(float64(a)) == math.Float64bits(float64(b))
}

// SameSlice reports whether a and b are one slice. State never changes a slice
// in place, so this tells in constant time whether a field has been set.
func SameSlice[T any](a, b []T) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// CloneEach returns a new slice with a clone of each item.
func CloneEach[T any](items []T, clone func(T) T) []T {
	if len(items) == 0 {
		return nil
	}
	clones := make([]T, len(items))
	for i, item := range items {
		clones[i] = clone(item)
	}
	return clones
}
