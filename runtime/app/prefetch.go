package app

import "github.com/tandem-platform/tandem/internal/prefetch"

// Prefetch asks the processor to load the value at p into its cache, and does not wait for it. Call it in
// a //tandem:prefetch hook, on derived data that the handler will read. It loads up to 384 bytes, and p may be nil.
func Prefetch[T any](p *T) { prefetch.Value(p) }

// PrefetchSlice is [Prefetch] for the elements of a slice.
func PrefetchSlice[T any](s []T) { prefetch.Slice(s) }
