package segment

import "sort"

// MarkEvery is the distance between an index's marks, and so how far a reader may have to skip.
const MarkEvery = 256 << 10

const markBytes = 24

// Index is marks, each of a run: its first sequence, its time and its offset, in 8 bytes each.
type Index []byte

// Mark is where a run is.
type Mark struct {
	First     uint64
	UnixNanos int64
	Offset    int64
}

// With returns the index with a further mark.
func (x Index) With(m Mark) Index {
	return order.AppendUint64(order.AppendUint64(order.AppendUint64(x, m.First), uint64(m.UnixNanos)), uint64(m.Offset))
}

func (x Index) at(i int) Mark {
	b := x[i*markBytes:]
	return Mark{order.Uint64(b), int64(order.Uint64(b[8:])), int64(order.Uint64(b[16:]))}
}

// Before returns the last mark that is not past some goal, or else the first.
func (x Index) Before(past func(Mark) bool) Mark {
	return x.at(max(sort.Search(len(x)/markBytes, func(i int) bool { return past(x.at(i)) })-1, 0))
}

// Encode returns the block that closes a segment.
func (x Index) Encode() []byte { return seal(append(begin(nil, KindIndex), x...)) }

// ParseIndex is the reverse of Encode.
func ParseIndex(block []byte) (Index, error) {
	body, err := open(block, KindIndex)
	if err == nil && (len(body) == 0 || len(body)%markBytes != 0) {
		return nil, errMalformed
	}
	return body, err
}
