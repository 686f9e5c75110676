package jsonform

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/model/wire"
)

var (
	zeroNumber = wire.AppendInt(nil, 0)
	zeros      = map[model.Kind][]byte{
		model.Bool: wire.AppendBool(nil, false), model.Float32: wire.AppendFloat32(nil, 0), model.Float64: wire.AppendFloat64(nil, 0),
		model.Text: wire.AppendString(nil, ""), model.InlineKind: wire.AppendString(nil, ""), model.Bytes: wire.AppendBytes(nil, nil),
		model.Time: wire.AppendTime(nil, time.Time{}), model.UUID: wire.AppendUUID(nil, [16]byte{}), model.Decimal: wire.AppendDecimal(nil, decimal.Decimal{}),
		model.ValueKind: {emptyMap}, model.ListKind: wire.AppendArray(nil, 0), model.OptionalKind: wire.AppendNil(nil),
	}
)

const emptyMap = 0x80

// Zero returns the MessagePack of a kind's zero value, which is what a field holds when it is left out.
// The caller must not change it.
func Zero(kind model.Kind) []byte {
	if zero, ok := zeros[kind]; ok {
		return zero
	}
	return zeroNumber
}

func (c *Codec) appendScalar(b []byte, t model.Type, in *wire.Reader) []byte {
	switch t.Kind {
	case model.Bool:
		return strconv.AppendBool(b, in.Bool())
	case model.Int8, model.Int16, model.Int32, model.Int64:
		return strconv.AppendInt(b, in.Int(uint(bits[t.Kind])), 10)
	case model.Uint8, model.Uint16, model.Uint32, model.Uint64:
		return strconv.AppendUint(b, in.Uint(uint(bits[t.Kind])), 10)
	case model.Float32:
		return appendFloat(b, float64(in.Float32()), 32)
	case model.Float64:
		return appendFloat(b, in.Float64(), 64)
	case model.Text, model.InlineKind:
		return AppendString(b, in.Text())
	case model.Bytes:
		return append(base64.StdEncoding.AppendEncode(append(b, '"'), in.Raw()), '"')
	case model.Time:
		return append(in.Time().AppendFormat(append(b, '"'), time.RFC3339Nano), '"')
	case model.Duration:
		return AppendString(b, time.Duration(in.Int(64)).String())
	case model.UUID:
		return AppendString(b, uuid.UUID(in.UUID()).String())
	case model.Decimal:
		return AppendString(b, in.Decimal().String())
	case model.EnumKind:
		number := in.Int(32)
		if constant, named := c.enums[t.Name].byNumber[int32(number)]; named {
			return AppendString(b, constant.Name)
		}
		return strconv.AppendInt(b, number, 10)
	}
	in.Fail(unknownType(t))
	return b
}

// AppendString appends a JSON string, with U+FFFD for each byte that is not UTF-8.
func AppendString(b []byte, text string) []byte {
	b = append(b, '"')
	for _, r := range text {
		switch {
		case r == '"', r == '\\':
			b = append(b, '\\', byte(r))
		case r == '\n':
			b = append(b, `\n`...)
		case unicode.IsControl(r), r == '\u2028', r == '\u2029': // terminals obey these, or readers end lines at them
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return append(b, '"')
}
