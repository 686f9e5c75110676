package glue

import (
	"fmt"

	"github.com/tandem-platform/tandem/internal/prefetch"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// AppendToField adds to an appendable field of a row that is being written. It may do so in
// place, since the row's undo copy does not reach past the bytes that the field had.
func AppendToField(field *[]byte, more []byte, name string) {
	if size := len(*field) + len(more); size > store.MaxAppendedBytes {
		panic(fmt.Errorf("appending would give %s %d bytes, over the limit of %d KiB", name, size, store.MaxAppendedBytes>>10))
	}
	*field = wire.Extend(*field, more)
}

// PrefetchEnd prefetches the memory into which an appendable field will grow.
func PrefetchEnd(field []byte) {
	const usualAppend = 16
	prefetch.Slice(field[len(field):min(len(field)+usualAppend, cap(field))])
}
