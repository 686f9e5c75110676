package wire

import "math"

// Straight reads a map of fields in a straight line: in the order in which generated code
// writes them, with no loop and no dispatch on their ids. Its methods are small enough to inline.
//
// A field that is not next, or not in the expected form, is not taken. Then neither is any
// that follows, and the Reader goes on from there with its loop, which takes any order:
//
//	s := r.Straight()
//	s.Float64(1, &v.Lat)
//	if s.Has(2) {
//		v.Name = s.Enter(r, "Place.name").Text()
//		s.Leave(r)
//	}
//	if s.Finish(r) {
//		return
//	}
//	for n := s.Left(r); n > 0; n-- { ... }
//
// An id of SmallUint or more, as a derived one usually is, needs HasWide.
type Straight struct {
	rest []byte
	left int // fields; negative if the map's header is yet to be read
}

// Straight begins to read a map of fields. The Reader may next be used after Enter or Finish.
func (r *Reader) Straight() Straight {
	rest := r.data[r.next:]
	if len(rest) > 0 && rest[0]&0xf0 == fixMap {
		return Straight{rest[1:], int(rest[0] - fixMap)}
	}
	return Straight{rest, -1}
}

// Has reports whether the next field has an id.
func (s *Straight) Has(id byte) bool { return s.left > 0 && len(s.rest) > 0 && s.rest[0] == id }

// HasWide is Has for an id of SmallUint or more. Enter must follow if it reports true.
func (s *Straight) HasWide(id uint16) bool {
	rest := s.rest
	if s.left <= 0 || len(rest) < 3 || rest[0] != uint16Tag || big.Uint16(rest[1:]) != id {
		return false
	}
	s.rest = rest[2:]
	return true
}

// Enter moves r to the value of the field that Has has found. The caller reads the value, and then calls Leave.
func (s *Straight) Enter(r *Reader, field string) *Reader {
	r.next = len(r.data) - len(s.rest) + 1
	r.field = field
	return r
}

// Leave goes on from where r has got to.
func (s *Straight) Leave(r *Reader) {
	s.rest = r.data[r.next:]
	s.left--
}

// Float64 takes the next field, if it has an id and is a float64.
func (s *Straight) Float64(id byte, v *float64) {
	if rest := s.rest; s.left > 0 && len(rest) >= 10 && rest[0] == id && rest[1] == tagDouble {
		*v = math.Float64frombits(big.Uint64(rest[2:]))
		s.rest = rest[10:]
		s.left--
	}
}

// Float32 takes the next field, if it has an id and is a float32.
func (s *Straight) Float32(id byte, v *float32) {
	if rest := s.rest; s.left > 0 && len(rest) >= 6 && rest[0] == id && rest[1] == tagFloat {
		*v = math.Float32frombits(big.Uint32(rest[2:]))
		s.rest = rest[6:]
		s.left--
	}
}

// Bool takes the next field, if it has an id and is a boolean.
func (s *Straight) Bool(id byte, v *bool) {
	if rest := s.rest; s.left > 0 && len(rest) >= 2 && rest[0] == id && rest[1]|1 == tagTrue {
		*v = rest[1] == tagTrue
		s.rest = rest[2:]
		s.left--
	}
}

// Finish moves r past the fields that have been taken, and reports whether that is all of them.
func (s *Straight) Finish(r *Reader) bool {
	r.next = len(r.data) - len(s.rest)
	return s.left == 0
}

// Left returns how many fields r has yet to read, after Finish.
func (s *Straight) Left(r *Reader) int {
	if s.left < 0 {
		return r.Map()
	}
	return s.left
}
