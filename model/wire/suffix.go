package wire

import (
	"bytes"
	"slices"
)

// In a map of changes, binary data that has only grown is given as a suffix: an extension
// of type suffixExt, of up to 255 bytes, to be put after those that the field had.
const (
	suffixExt       = 1
	suffixHeaderLen = 3 // ext8, the length and the type
	maxSuffixLen    = 255
)

// Data that grows is given room for at least this much, which spares it the first few moves.
const leastRoom = 64

// Extend is append, for binary data that grows a little at a time.
func Extend(data, more []byte) []byte {
	if size := len(data) + len(more); size > cap(data) && size < leastRoom {
		data = append(make([]byte, 0, leastRoom), data...)
	}
	return append(data, more...)
}

// AppendBytesChange appends the change from was to now: a suffix if it can be one, and otherwise all of now.
func AppendBytesChange(b, was, now []byte) []byte {
	added := len(now) - len(was)
	if len(was) == 0 || added > maxSuffixLen || !bytes.HasPrefix(now, was) {
		return AppendBytes(b, now)
	}
	return append(append(b, ext8, byte(added), suffixExt), now[len(was):]...)
}

// BytesChange reads what AppendBytesChange wrote, and returns now. That may share the memory of was.
func (r *Reader) BytesChange(was []byte) []byte {
	rest := r.data[r.next:]
	if !IsSuffix(rest) {
		return r.Bytes(nil)
	}
	r.next += suffixHeaderLen
	return Extend(was, r.take(int(rest[1])))
}

// IsSuffix reports whether an encoded change is a suffix.
func IsSuffix(change []byte) bool {
	return len(change) >= suffixHeaderLen && change[0] == ext8 && change[2] == suffixExt
}

// WithSuffix returns encoded binary data with an encoded suffix put after it.
func WithSuffix(value, suffix []byte) []byte {
	return AppendBytes(nil, slices.Concat(NewReader(value).Raw(), suffix[suffixHeaderLen:]))
}
