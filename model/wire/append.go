// Package wire reads and writes the MessagePack encoding of model values,
// without allocating. Generated code is its main caller.
//
// A message, value or entity is a map from field id to value. Writers leave
// out zero fields and readers skip ids that they do not know.
package wire

import (
	"encoding/binary"
	"math"
	"slices"
)

// MessagePack's type bytes.
const (
	fixMap    = 0x80
	fixArray  = 0x90
	fixString = 0xa0
	tagNil    = 0xc0
	tagFalse  = 0xc2
	tagTrue   = 0xc3
	bin8      = 0xc4
	bin16     = 0xc5
	bin32     = 0xc6
	ext8      = 0xc7
	ext16     = 0xc8
	ext32     = 0xc9
	tagFloat  = 0xca
	tagDouble = 0xcb
	uint8Tag  = 0xcc
	uint16Tag = 0xcd
	uint32Tag = 0xce
	uint64Tag = 0xcf
	int8Tag   = 0xd0
	int16Tag  = 0xd1
	int32Tag  = 0xd2
	int64Tag  = 0xd3
	fixExt1   = 0xd4
	fixExt4   = 0xd6
	fixExt8   = 0xd7
	fixExt16  = 0xd8
	string8   = 0xd9
	string16  = 0xda
	string32  = 0xdb
	array16   = 0xdc
	array32   = 0xdd
	map16     = 0xde
	map32     = 0xdf
	negative  = 0xe0

	timestampExt = 0xff
)

// SmallUint is the least number that takes more than one byte. A smaller number is its own encoding.
const SmallUint = fixMap

var big = binary.BigEndian

// AppendBool appends v.
func AppendBool(b []byte, v bool) []byte {
	if v {
		return append(b, tagTrue)
	}
	return append(b, tagFalse)
}

// AppendUint appends v in its shortest form.
func AppendUint(b []byte, v uint64) []byte {
	if v < fixMap {
		return append(b, byte(v))
	}
	return appendWideUint(b, v)
}

func appendWideUint(b []byte, v uint64) []byte {
	switch {
	case v <= math.MaxUint8:
		return append(b, uint8Tag, byte(v))
	case v <= math.MaxUint16:
		return big.AppendUint16(append(b, uint16Tag), uint16(v))
	case v <= math.MaxUint32:
		return big.AppendUint32(append(b, uint32Tag), uint32(v))
	}
	return big.AppendUint64(append(b, uint64Tag), v)
}

// AppendInt appends v in its shortest form.
func AppendInt(b []byte, v int64) []byte {
	switch {
	case v >= 0:
		return AppendUint(b, uint64(v))
	case v >= -32:
		return append(b, byte(v))
	case v >= math.MinInt8:
		return append(b, int8Tag, byte(v))
	case v >= math.MinInt16:
		return big.AppendUint16(append(b, int16Tag), uint16(v))
	case v >= math.MinInt32:
		return big.AppendUint32(append(b, int32Tag), uint32(v))
	}
	return big.AppendUint64(append(b, int64Tag), uint64(v))
}

// AppendFloat32 appends v.
func AppendFloat32(b []byte, v float32) []byte {
	return big.AppendUint32(append(b, tagFloat), math.Float32bits(v))
}

// AppendFloat64 appends v.
func AppendFloat64(b []byte, v float64) []byte {
	return big.AppendUint64(append(b, tagDouble), math.Float64bits(v))
}

// AppendString appends v as text.
func AppendString[Text string | []byte](b []byte, v Text) []byte {
	if len(v) < 32 {
		return append(append(b, fixString|byte(len(v))), v...)
	}
	return append(appendLength(b, string8, len(v)), v...)
}

// AppendBytes appends v as binary data.
func AppendBytes(b, v []byte) []byte {
	return append(appendLength(b, bin8, len(v)), v...)
}

// appendLength relies on the 16- and 32-bit tags following the 8-bit one.
func appendLength(b []byte, tag8 byte, n int) []byte {
	switch {
	case n <= math.MaxUint8:
		return append(b, tag8, byte(n))
	case n <= math.MaxUint16:
		return big.AppendUint16(append(b, tag8+1), uint16(n))
	}
	return big.AppendUint32(append(b, tag8+2), uint32(n))
}

// AppendArray appends the header of an array of n elements.
func AppendArray(b []byte, n int) []byte {
	switch {
	case n < 16:
		return append(b, fixArray|byte(n))
	case n <= math.MaxUint16:
		return big.AppendUint16(append(b, array16), uint16(n))
	}
	return big.AppendUint32(append(b, array32), uint32(n))
}

// Fields is a map being appended, whose header counts the fields as they come.
// The header is always in its shortest form, so a message's bytes, by which timers
// and idempotency keys know it, do not change when its model gains fields.
type Fields struct{ header int }

// BeginFields appends the header of an empty map.
func BeginFields(b []byte) ([]byte, Fields) { return append(b, fixMap), Fields{len(b)} }

const fullFixMap = fixMap | 15

// Add appends a field's id. The caller appends its value next.
func (f Fields) Add(b []byte, id uint16) []byte {
	if b[f.header] >= fullFixMap || id >= fixMap {
		return f.addWide(b, id)
	}
	b[f.header]++
	return append(b, byte(id))
}

// AddShort is like Add, for an id below 128 in a map of at most 15 fields. It is small enough to inline.
func (f Fields) AddShort(b []byte, id uint8) []byte {
	b[f.header]++
	return append(b, id)
}

// AddShortWide is AddShort for an id of 128 or more.
func (f Fields) AddShortWide(b []byte, id uint16) []byte {
	b[f.header]++
	return append(b, uint16Tag, byte(id>>8), byte(id))
}

func (f Fields) addWide(b []byte, id uint16) []byte {
	switch b[f.header] {
	case map16:
		big.PutUint16(b[f.header+1:], big.Uint16(b[f.header+1:])+1)
	case fullFixMap:
		b = slices.Replace(b, f.header, f.header+1, map16, 0, 16)
	default:
		b[f.header]++
	}
	if id < fixMap {
		return append(b, byte(id))
	}
	return append(b, uint16Tag, byte(id>>8), byte(id))
}
