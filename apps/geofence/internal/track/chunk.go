package track

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// The chunks of all vehicles are appended to the same files, and never rewritten. Those of one vehicle
// form a few perfect binary trees, as in a skew-binary list: a new chunk becomes the parent of the
// two newest trees if they are equally high, and is otherwise a tree by itself. So a track of n chunks
// keeps about log n roots in memory, an append reads nothing, and a search by time reads log n chunks
// beyond those that it wants. A chunk is newer than all under it, so old files can simply be deleted.
//
// A chunk on disk is:
//
//	byte       its height in the low six bits, and above them the format's version
//	children   two, unless the height is zero; each is five varints: segment, offset, size,
//	           earliest time, and the time from that to the latest
//	points     as Encode writes them
//	uint32     the CRC32C of all that, little-endian
const (
	version     = 1
	heightBits  = 6
	checksumLen = 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// ErrDamaged is the error for a chunk that is not as it was written.
var ErrDamaged = errors.New("a chunk of the track is damaged")

// Appender makes chunks. It holds only scratch space.
type Appender struct {
	chunk []byte
}

// Append adds some encoded points to an index. It returns their chunk, which is valid until its next
// call, and which the caller must store at the offset in the segment.
func (a *Appender) Append(index *fleet.TrackIndex, encoded []byte, segment uint64, offset uint32) (chunk []byte, err error) {
	root := fleet.Subtree{Segment: segment, Offset: offset}
	root.Earliest, root.Latest, err = span(encoded)
	if err != nil {
		return nil, err
	}
	var children []fleet.Subtree
	if n := len(index.Roots); n >= 2 && index.Roots[n-2].Height == index.Roots[n-1].Height {
		children = index.Roots[n-2:]
		index.Roots = index.Roots[:n-2]
		root.Height = children[0].Height + 1
	}
	chunk = a.chunk[:0]
	chunk = append(chunk, version<<heightBits|root.Height)
	for _, child := range children {
		root.Earliest = min(root.Earliest, child.Earliest)
		root.Latest = max(root.Latest, child.Latest)
		for _, number := range [...]uint64{child.Segment, uint64(child.Offset), uint64(child.Size), uint64(child.Earliest), uint64(child.Latest - child.Earliest)} {
			chunk = binary.AppendUvarint(chunk, number)
		}
	}
	chunk = append(chunk, encoded...)
	a.chunk = binary.LittleEndian.AppendUint32(chunk, crc32.Checksum(chunk, castagnoli))
	root.Size = uint32(len(a.chunk))
	index.Roots = append(index.Roots, root)
	return a.chunk, nil
}

func parseChunk(chunk []byte) (children []fleet.Subtree, points []Point, err error) {
	end := len(chunk) - checksumLen
	if end < 1 || binary.LittleEndian.Uint32(chunk[end:]) != crc32.Checksum(chunk[:end], castagnoli) {
		return nil, nil, ErrDamaged
	}
	if chunk[0]>>heightBits != version {
		return nil, nil, errors.New("a chunk of the track was written by a later version of this program")
	}
	r := varints{rest: chunk[1:end]}
	for height := chunk[0] & (1<<heightBits - 1); height > 0 && len(children) < 2; {
		child := fleet.Subtree{Segment: r.unsigned(), Offset: uint32(r.unsigned()), Size: uint32(r.unsigned()), Earliest: int64(r.unsigned())}
		child.Latest = child.Earliest + int64(r.unsigned())
		children = append(children, child)
	}
	if r.err != nil {
		return nil, nil, r.err
	}
	points, err = Decode(nil, r.rest)
	return children, points, err
}
