package cdc

import (
	"bytes"
	"time"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
)

// Value is the content of one column of a row. Each accessor suits certain kinds of column, and returns
// zero if the value is null.
type Value struct {
	Column *Column

	packed []byte
}

// IsNull reports whether the value is an absent optional, or a part of one.
func (v Value) IsNull() bool { return v.packed == nil }

// Bool returns the value of a bool column.
func (v Value) Bool() bool { return wire.NewReader(v.packed).Bool() }

// Int returns the value of an integer column other than uint64, the number of an enum, or the
// nanoseconds of a duration.
func (v Value) Int() int64 { return wire.NewReader(v.packed).Int(64) }

// Uint returns the value of an unsigned integer column.
func (v Value) Uint() uint64 { return wire.NewReader(v.packed).Uint(64) }

// Float returns the value of a float32 or float64 column.
func (v Value) Float() float64 { return wire.NewReader(v.packed).Float64() }

// Time returns the value of a time column, in UTC.
func (v Value) Time() time.Time { return wire.NewReader(v.packed).Time() }

// Bytes returns the value of a bytes column. The caller must not change it.
func (v Value) Bytes() []byte { return wire.NewReader(v.packed).Raw() }

// Text returns the value of a string, uuid or decimal column as text. For an enum it returns the name,
// or the number if that has no name. For every other kind it returns the JSON.
func (v Value) Text() string {
	switch kind := v.Column.Kind; {
	case v.IsNull():
		return ""
	case kind == model.Text, kind == model.Decimal:
		return wire.NewReader(v.packed).Text()
	case kind == model.UUID, kind == model.EnumKind:
		return string(bytes.Trim(v.AppendJSON(nil), `"`)) // neither has anything to escape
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
