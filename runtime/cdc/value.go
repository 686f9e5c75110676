package cdc

import (
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/tandem-platform/tandem/model"
)

// Value is what a row has in one column. Each method is for some kinds of
// column, and returns zero for a value that IsNull.
type Value struct {
	Column *Column

	packed []byte
}

// IsNull reports whether the value is an absent optional, or a part of one.
func (v Value) IsNull() bool { return v.packed == nil }

// Bool returns a bool.
func (v Value) Bool() bool { return reader(v.packed).Bool() }

// Int returns any integer but a uint64, an enum's number, or a duration's nanoseconds.
func (v Value) Int() int64 { return reader(v.packed).Int(64) }

// Uint returns an unsigned integer.
func (v Value) Uint() uint64 { return reader(v.packed).Uint(64) }

// Float returns a float of either width.
func (v Value) Float() float64 { return reader(v.packed).Float64() }

// Time returns a time, in UTC.
func (v Value) Time() time.Time { return reader(v.packed).Time() }

// Bytes returns bytes, which must not be changed.
func (v Value) Bytes() []byte { return reader(v.packed).Raw() }

// Text returns a string as it is, an enum's name or else its number, a uuid or a
// decimal. For any other kind it returns the JSON.
func (v Value) Text() string {
	switch kind := v.Column.Kind; {
	case v.IsNull():
		return ""
	case kind == model.Text, kind == model.Decimal:
		return reader(v.packed).Text()
	case kind == model.UUID:
		return uuid.UUID(reader(v.packed).UUID()).String()
	case kind == model.EnumKind:
		if name, named := v.Column.layout.constants[constant{v.Column.of.Name, v.Int()}]; named {
			return name
		}
		return strconv.FormatInt(v.Int(), 10)
	}
	return string(v.AppendJSON(nil))
}

// AppendJSON appends a value of any kind, as a node's HTTP port would write it.
func (v Value) AppendJSON(b []byte) []byte {
	if !v.IsNull() {
		// Only a value of another type fails, which "tandem journal verify" reports.
		if b, err := v.Column.layout.codec.AppendJSON(b, v.Column.of, v.packed); err == nil {
			return b
		}
	}
	return append(b, "null"...)
}
