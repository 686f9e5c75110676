package op

import (
	"fmt"

	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/model/wire"
)

// AppendSegment appends a snapshot's operation for a retained segment.
func AppendSegment(b []byte, id retained.ID, c retained.Content) []byte {
	return wire.AppendUint(wire.AppendInt(id.AppendTo(Begin(b, Segment)), c.Size), uint64(c.Sum))
}

// ApplyToSegments reads the rest of an Extend, a Drop or a Segment, and changes a
// table to match. It returns the segment, and the bytes that it has gained.
func ApplyToSegments(code Code, r *wire.Reader, table retained.Table) (id retained.ID, gained []byte) {
	switch id = retained.ReadID(r); code {
	case Extend:
		gained = r.Raw()
		table[id] = table[id].With(gained)
	case Drop:
		delete(table, id)
	default:
		if table[id] = (retained.Content{Size: r.Int(64), Sum: uint32(r.Uint(32))}); table[id].Size <= 0 {
			r.Fail(fmt.Errorf("segment %v has no bytes", id))
		}
	}
	return id, gained
}
