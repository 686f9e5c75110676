package glue

import (
	"bytes"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/state"
)

// Instant is a time as an entity stores it.
type Instant = wire.Instant

// InstantOf converts a time.
func InstantOf(t time.Time) Instant { return wire.InstantOf(t) }

// Normal returns a time as a replica would have it: in UTC, with no monotonic reading.
func Normal(t time.Time) time.Time { return t.UTC().Round(0) }

// SameFloat compares bits, so that NaN is itself and -0 is not 0.
func SameFloat[Float float32 | float64](a, b Float) bool {
	return math.Float64bits(float64(a)) == math.Float64bits(float64(b))
}

// SameSlice reports whether a and b are one slice. State never changes a slice's
// items, so this tells in constant time whether a field has been set.
func SameSlice[T any](a, b []T) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// CloneSlice returns a copy, which is nil if it is empty, as a replica's would be.
func CloneSlice[T any](items []T) []T { return append([]T(nil), items...) }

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

// CloneOptional returns a copy in which an absent value is zero, as a replica would have it.
func CloneOptional[T any](o state.Optional[T], clone func(T) T) state.Optional[T] {
	switch {
	case !o.Present:
		return state.Optional[T]{}
	case clone != nil:
		o.Value = clone(o.Value)
	}
	return o
}

// CompareBools puts false first.
func CompareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// CompareUUIDs compares bytes, which puts version 7 in order of time.
func CompareUUIDs(a, b uuid.UUID) int { return bytes.Compare(a[:], b[:]) }
