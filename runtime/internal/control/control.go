// Package control encodes control messages, which are off the hot path, as MessagePack.
//
// A struct's fields are named by their msgpack tags, or else by their json tags.
package control

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/tandem-platform/tandem/model/wire"
)

// The limits on a message. Its frame limits its bytes.
const (
	MaxDepth  = 8       // of maps and lists within each other
	MaxValues = 1 << 16 // in all, counting each key of a map
)

var (
	errTooDeep   = fmt.Errorf("its maps and lists are nested over %d deep", MaxDepth)
	errTooMany   = fmt.Errorf("it has over %d values", MaxValues)
	errExtension = errors.New("it has a value of an extension type")
)

// Append appends the encoding of a message.
func Append[T any](b []byte, message *T) ([]byte, error) {
	out := bytes.NewBuffer(b)
	encoder := msgpack.NewEncoder(out)
	encoder.SetCustomStructTag("json")
	encoder.UseCompactInts(true)
	err := encoder.Encode(message)
	return out.Bytes(), err
}

// Decode returns the one message in data, which may come from anyone.
func Decode[T any](data []byte) (T, error) {
	var message T
	err := check(data)
	if err != nil {
		return message, err
	}
	decoder := msgpack.NewDecoder(bytes.NewReader(data))
	decoder.SetCustomStructTag("json")
	decoder.DisallowUnknownFields(true)
	err = decoder.Decode(&message)
	return message, err
}

// check makes data safe for the library, which allocates whatever a header
// claims, recurses without limit, and ignores bytes after the first value.
func check(data []byte) error {
	r := wire.NewReader(data)
	awaited := []int{1} // how many values are yet to come, at each depth
	for values := 1; len(awaited) > 0 && r.Err() == nil; {
		depth := len(awaited) - 1
		if awaited[depth] == 0 {
			awaited = awaited[:depth]
			continue
		}
		awaited[depth]--
		held := readHeader(r, data[r.Offset():])
		values += held
		switch {
		case values > MaxValues:
			return errTooMany
		case held > 0 && depth == MaxDepth:
			return errTooDeep
		case held > 0:
			awaited = append(awaited, held)
		}
	}
	return r.Finish()
}

// readHeader reads the header of the map or list that starts rest, and returns
// how many values that holds. It skips any other value whole.
func readHeader(r *wire.Reader, rest []byte) (held int) {
	code := msgpcode.Nil // if there is none, Skip fails
	if len(rest) > 0 {
		code = rest[0]
	}
	switch {
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		return 2 * r.Map()
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		return r.Array()
	case msgpcode.IsExt(code):
		r.Fail(errExtension)
	default:
		r.Skip()
	}
	return 0
}
