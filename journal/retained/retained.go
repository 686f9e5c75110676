// Package retained keeps streams that are too large for memory, as segments: files
// that only grow, and that are the same on both nodes of a pair.
//
//	7-1.seg       stream 7, from its item 1 on
//	7-65001.seg
//	unsound       the segments that are yet to be copied or repaired, if there are any
//
// The replicated state has each segment's size and checksum, and is the authority.
// New bytes reach the disk first in the journal, and a restart writes again all
// that followed the last snapshot. So a segment needs an fsync only before a
// snapshot counts, and a torn one needs no repair. What the bytes mean is the app's affair.
//
// This package serves Tandem's other packages; apps have no need of it.
package retained

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/model/wire"
)

const suffix = ".seg"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// ID names a segment.
type ID struct{ Stream, First uint64 }

// String returns the name of the segment's file. Such names sort as their IDs do.
func (id ID) String() string { return fmt.Sprintf("%010d-%020d%s", id.Stream, id.First, suffix) }

func parseName(name string) (id ID, ok bool) {
	stream, first, _ := strings.Cut(strings.TrimSuffix(name, suffix), "-")
	id.Stream, _ = strconv.ParseUint(stream, 10, 64)
	id.First, _ = strconv.ParseUint(first, 10, 64)
	return id, id.String() == name
}

// Compare orders IDs.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Stream, other.Stream), cmp.Compare(id.First, other.First))
}

// AppendTo appends the ID as two MessagePack numbers.
func (id ID) AppendTo(b []byte) []byte {
	return wire.AppendUint(wire.AppendUint(b, id.Stream), id.First)
}

// ReadID is the reverse of AppendTo.
func ReadID(r *wire.Reader) ID { return ID{r.Uint(64), r.Uint(64)} }

// Content stands for the bytes of a segment, or of its start. The zero value is for none.
type Content struct {
	Size int64
	Sum  uint32 // CRC32C
}

// With returns the content that is followed by more bytes.
func (c Content) With(more []byte) Content {
	return Content{c.Size + int64(len(more)), crc32.Update(c.Sum, castagnoli, more)}
}

// Table is a set of segments.
type Table map[ID]Content
