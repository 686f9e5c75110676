package shard

import (
	"encoding/binary"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
)

// form is how a value becomes the bytes that are hashed or compared. Widening a field's type does not
// change those bytes.
type form uint8

const (
	text form = iota
	identifier
	signed
	unsigned
	boolean
)

func formOf(kind model.Kind) form {
	switch kind {
	case model.Text, model.InlineKind:
		return text
	case model.UUID:
		return identifier
	case model.Uint8, model.Uint16, model.Uint32, model.Uint64:
		return unsigned
	case model.Bool:
		return boolean
	}
	return signed
}

// scratch has room for the bytes of any value but a string.
type scratch [16]byte

// read returns the bytes of the value that r is at, or of zero if r has ended.
func (f form) read(r *wire.Reader, room *scratch) []byte {
	switch f {
	case text:
		return r.Raw()
	case identifier:
		*room = r.UUID()
		return room[:]
	case signed:
		return binary.BigEndian.AppendUint64(room[:0], uint64(r.Int(64)))
	case unsigned:
		return binary.BigEndian.AppendUint64(room[:0], r.Uint(64))
	}
	room[0] = 0
	if r.Bool() {
		room[0] = 1
	}
	return room[:1]
}

// field is a place in a message.
type field struct {
	path []uint16
	form form
}

func fieldAt(path []model.Field) (f field) {
	for _, step := range path {
		f.path = append(f.path, step.ID)
		f.form = formOf(step.Type.Kind)
	}
	return f
}

// in returns the field's bytes in a payload. A field that is absent, or cannot be read, gives the bytes
// of its zero value.
func (f *field) in(payload []byte, room *scratch) []byte {
	r := wire.NewReader(payload)
	for _, id := range f.path {
		if !r.SeekField(id) {
			r.Rest()
		}
	}
	return f.form.read(r, room)
}

// OfEncoded returns the partition of a key that is encoded as MessagePack, given the kind of its type.
func OfEncoded(kind model.Kind, key []byte) Partition {
	var room scratch
	return Of((&field{form: formOf(kind)}).in(key, &room))
}
