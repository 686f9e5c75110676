package jsonform

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/model/wire"
)

var (
	zeroBool    = wire.AppendBool(nil, false)
	zeroTime    = wire.AppendTime(nil, time.Time{})
	zeroUUID    = wire.AppendUUID(nil, [16]byte{})
	zeroDecimal = wire.AppendDecimal(nil, decimal.Decimal{})
	zeroNumber  = wire.AppendInt(nil, 0)
	nothing     = wire.AppendNil(nil)
)

// zeroOf returns an encoding of what a field holds when it is left out.
func zeroOf(kind model.Kind) []byte {
	switch kind {
	case model.Bool:
		return zeroBool
	case model.Time:
		return zeroTime
	case model.UUID:
		return zeroUUID
	case model.Decimal:
		return zeroDecimal
	case model.Text, model.InlineKind, model.Bytes, model.ValueKind, model.ListKind, model.OptionalKind:
		return nothing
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
		v := in.UUID()
		return fmt.Appendf(b, `"%x-%x-%x-%x-%x"`, v[:4], v[4:6], v[6:8], v[8:10], v[10:])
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
