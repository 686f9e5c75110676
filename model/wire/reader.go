package wire

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"
)

// MaxListBytes is the most memory that the lists of one message may
// take once decoded. An empty element is one byte on the wire, so the size of
// the input alone bounds nothing.
const MaxListBytes = 128 << 20

var errTruncated = errors.New("the data ends too soon")

// Reader decodes values from a buffer. Its first error sticks, and every read
// after it returns zero, so callers check once, at the end. Each method tries the
// commonest encoding first, in one look at the buffer.
type Reader struct {
	data      []byte
	next      int
	listBytes uint64
	trusted   bool
	field     string
	err       error
}

// NewReader returns a reader of data. It is inlined, so a reader that stays in one function is not allocated.
func NewReader(data []byte) *Reader { return &Reader{data: data} }

// Reset starts reading data.
func (r *Reader) Reset(data []byte) {
	*r = Reader{} // a literal with data in it would be built aside and copied, which stalls the processor
	r.data = data
}

var errGuess = errors.New("the data was only guessed at")

// Guess is Reset for data that may be anything, and whose values are only hints. The
// reader starts out failed, so it goes on reading but spends nothing on describing errors.
func (r *Reader) Guess(data []byte) {
	r.Reset(data)
	r.err = errGuess
}

// Trust lifts MaxListBytes until the next Reset. It is for data that has been
// committed, which a replica must take however large it is.
func (r *Reader) Trust() { r.trusted = true }

// At names the field about to be read, for error messages.
func (r *Reader) At(field string) *Reader {
	r.field = field
	return r
}

// More reports whether anything is left to read.
func (r *Reader) More() bool { return r.next < len(r.data) }

// Offset returns how many bytes have been read.
func (r *Reader) Offset() int { return r.next }

// Rest consumes all that is left. The result aliases the buffer.
func (r *Reader) Rest() []byte { return r.take(len(r.data) - r.next) }

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// Finish returns the first error, and treats unread bytes as an error.
func (r *Reader) Finish() error {
	if r.More() {
		r.At("").Fail(fmt.Errorf("%d stray bytes follow the value", len(r.data)-r.next))
	}
	return r.err
}

// Fail stops the reader with err, unless it has already failed.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
		if r.field != "" {
			r.err = fmt.Errorf("%s: %w", strings.Clone(r.field), err) // or all that any Reader points to would move to the heap
		}
	}
	r.next = len(r.data)
}

func (r *Reader) mismatch(want string, tag byte) {
	if r.err == nil {
		r.Fail(fmt.Errorf("want %s, found %s", want, describe(tag)))
	}
}

// peek returns the next byte, or the tag of nil if there is none.
func (r *Reader) peek() byte {
	if uint(r.next) < uint(len(r.data)) {
		return r.data[r.next]
	}
	return tagNil
}

func (r *Reader) tag() byte {
	if r.next < len(r.data) {
		r.next++
		return r.data[r.next-1]
	}
	r.Fail(errTruncated)
	return tagNil
}

func (r *Reader) take(n int) []byte {
	if n < 0 || n > len(r.data)-r.next {
		r.Fail(errTruncated)
		return nil
	}
	r.next += n
	return r.data[r.next-n : r.next : r.next]
}

// number reads a big-endian number of 1, 2, 4 or 8 bytes.
func (r *Reader) number(size int) uint64 {
	if rest := r.data[r.next:]; len(rest) >= 8 {
		r.next += size
		return big.Uint64(rest) >> (64 - 8*uint(size))
	}
	var v uint64
	for _, b := range r.take(size) {
		v = v<<8 | uint64(b)
	}
	return v
}

// Bool reads a boolean.
func (r *Reader) Bool() bool {
	tag := r.tag()
	if tag != tagTrue && tag != tagFalse {
		r.mismatch("a boolean", tag)
	}
	return tag == tagTrue
}

// Raw reads text or binary data. The result aliases the buffer.
func (r *Reader) Raw() []byte {
	if rest := r.data[r.next:]; len(rest) > 0 && rest[0]&0xe0 == fixString {
		if end := 1 + int(rest[0]-fixString); end <= len(rest) {
			r.next += end
			return rest[1:end:end]
		}
	}
	switch tag := r.tag(); {
	case tag&0xe0 == fixString:
		return r.take(int(tag - fixString))
	case tag >= string8 && tag <= string32:
		return r.take(int(r.number(1 << (tag - string8))))
	case tag >= bin8 && tag <= bin32:
		return r.take(int(r.number(1 << (tag - bin8))))
	case tag != tagNil:
		r.mismatch("a string", tag)
	}
	return nil
}

// Text reads a string that is safe to keep.
func (r *Reader) Text() string { return string(r.Raw()) }

// Inline reads a string into room, zeroes the rest, and returns its length.
func (r *Reader) Inline(room []byte) uint8 {
	text := r.Raw()
	if len(text) > len(room) {
		r.Fail(fmt.Errorf("a string of %d bytes is over the limit of %d", len(text), len(room)))
		text = nil
	}
	clear(room)
	return uint8(copy(room, text))
}

// Array reads an array's header and returns its length.
func (r *Reader) Array() int { return r.header(fixArray, array16, "a list") }

// Tuple reads the header of an array that must have the given length.
func (r *Reader) Tuple(length int) {
	if n := r.Array(); n != length {
		r.Fail(fmt.Errorf("want a list of %d, found one of %d", length, n))
	}
}

// Map reads a map's header and returns its number of fields.
func (r *Reader) Map() int { return r.header(fixMap, map16, "a map of fields") }

func (r *Reader) header(fix, tag16 byte, want string) int {
	if tag := r.peek(); tag&0xf0 == fix {
		r.next++
		return int(tag - fix)
	}
	var n uint64
	switch tag := r.tag(); {
	case tag == tag16 || tag == tag16+1:
		n = r.number(2 << (tag - tag16))
	case tag != tagNil:
		r.mismatch(want, tag)
	}
	if n > uint64(len(r.data)-r.next) {
		r.Fail(errTruncated)
		return 0
	}
	return int(n)
}

// List reads an array's header and returns a slice of that length for the
// caller to fill, using reuse's memory if it is large enough.
func List[T any](r *Reader, reuse []T) []T {
	var element T
	n := r.Array()
	r.listBytes += uint64(n) * uint64(unsafe.Sizeof(element))
	if r.listBytes > MaxListBytes && !r.trusted {
		r.Fail(fmt.Errorf("the lists would take over %d MiB of memory", MaxListBytes>>20))
		n = 0
	}
	if n > cap(reuse) {
		return make([]T, n)
	}
	return reuse[:n]
}
