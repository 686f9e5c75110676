package jsonform

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
)

// bits is the width of each kind of integer.
var bits = map[model.Kind]int{
	model.Int8: 8, model.Int16: 16, model.Int32: 32, model.Int64: 64,
	model.Uint8: 8, model.Uint16: 16, model.Uint32: 32, model.Uint64: 64,
}

// packScalar appends the encoding of a value that is one token.
func (c *Codec) packScalar(b []byte, t model.Type, in token) ([]byte, error) {
	switch t.Kind {
	case model.Bool:
		v, err := parseBool(in)
		return wire.AppendBool(b, v), err
	case model.Int8, model.Int16, model.Int32, model.Int64:
		v, err := parseInt(in, bits[t.Kind])
		return wire.AppendInt(b, v), err
	case model.Uint8, model.Uint16, model.Uint32, model.Uint64:
		v, err := parseUint(in, bits[t.Kind])
		return wire.AppendUint(b, v), err
	case model.Float32:
		v, err := parseFloat(in, 32)
		return wire.AppendFloat32(b, float32(v)), err
	case model.Float64:
		v, err := parseFloat(in, 64)
		return wire.AppendFloat64(b, v), err
	case model.Decimal:
		v, err := parseDecimal(in)
		return wire.AppendDecimal(b, v), err
	case model.EnumKind:
		v, err := c.enums[t.Name].parse(in)
		return wire.AppendInt(b, int64(v)), err
	case model.Text, model.InlineKind:
		return wire.AppendString(b, in.text), c.checkText(t, in)
	case model.Bytes:
		v, err := parseBytes(in)
		return wire.AppendBytes(b, v), err
	case model.Time:
		v, err := parseTime(in)
		return wire.AppendTime(b, v), err
	case model.Duration:
		v, err := parseDuration(in)
		return wire.AppendInt(b, int64(v)), err
	case model.UUID:
		v, err := parseUUID(in)
		return wire.AppendUUID(b, v), err
	}
	return b, unknownType(t)
}

func (c *Codec) checkText(t model.Type, in token) error {
	if in.kind != gjson.String {
		return in.mismatch("a string")
	}
	if inline := c.inlines[t.Name]; inline != nil && len(in.text) > inline.Max {
		return fmt.Errorf("%v has %d bytes, and the limit of %s is %d", in, len(in.text), t.Name, inline.Max)
	}
	return nil
}

func parseBool(in token) (bool, error) {
	if in.kind != gjson.True && in.kind != gjson.False {
		return false, in.mismatch("true or false")
	}
	return in.text == "true", nil
}

// parseBytes takes either alphabet of base64, with or without padding.
func parseBytes(in token) ([]byte, error) {
	encoding := base64.StdEncoding
	if strings.ContainsAny(in.text, "-_") {
		encoding = base64.URLEncoding
	}
	if !strings.Contains(in.text, "=") {
		encoding = encoding.WithPadding(base64.NoPadding)
	}
	v, err := encoding.DecodeString(in.text)
	if err != nil || in.kind != gjson.String {
		return nil, in.mismatch("a string of base64")
	}
	return v, nil
}

func parseTime(in token) (time.Time, error) {
	v, err := time.Parse(time.RFC3339, strings.ToUpper(in.text))
	if year := v.UTC().Year(); err != nil || year < 0 || year > 9999 {
		return time.Time{}, in.mismatch(`an RFC 3339 time such as "2030-01-31T09:30:00Z"`)
	}
	return v, nil
}

func parseDuration(in token) (time.Duration, error) {
	v, err := time.ParseDuration(in.text)
	if err != nil {
		return 0, in.mismatch(`a duration of up to 292 years, such as "1h30m" or "250ms"`)
	}
	return v, nil
}

// parseUUID takes the usual form, or its digits alone. The library would take longer forms too.
func parseUUID(in token) (uuid.UUID, error) {
	v, err := uuid.Parse(in.text)
	if err != nil || len(in.text) > 36 || in.kind != gjson.String {
		return v, in.mismatch(`a UUID such as "123e4567-e89b-12d3-a456-426614174000"`)
	}
	return v, nil
}
