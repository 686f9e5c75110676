package wire_test

import (
	"fmt"
	"testing"

	"github.com/tandem-platform/tandem/model/wire"
)

// sample has a field for each of Straight's methods, and one that holds another sample.
type sample struct {
	wide   float64
	narrow float32
	yes    bool
	inner  *sample
	count  int64
}

const wideID = 40_000

func (v *sample) String() string {
	if v == nil {
		return "none"
	}
	return fmt.Sprint(v.wide, v.narrow, v.yes, v.count, v.inner)
}

func (v *sample) read(r *wire.Reader, straight bool, depth int) {
	readInner := func() {
		v.inner = new(sample)
		if depth < 3 {
			v.inner.read(r, straight, depth+1)
		} else {
			r.Skip()
		}
	}
	s := r.Straight()
	if straight {
		s.Float64(1, &v.wide)
		s.Float32(2, &v.narrow)
		if s.Has(3) {
			s.Enter(r, "")
			readInner()
			s.Leave(r)
		}
		s.Bool(4, &v.yes)
		if s.HasWide(wideID) {
			v.count = s.Enter(r, "").Int(64)
			s.Leave(r)
		}
	}
	if s.Finish(r) {
		return
	}
	for n := s.Left(r); n > 0; n-- {
		switch r.Uint(16) {
		case 1:
			v.wide = r.Float64()
		case 2:
			v.narrow = r.Float32()
		case 3:
			readInner()
		case 4:
			v.yes = r.Bool()
		case wideID:
			v.count = r.Int(64)
		default:
			r.Skip()
		}
	}
}

func FuzzAStraightLineReadsWhatTheLoopWould(f *testing.F) {
	b, fields := wire.BeginFields(nil)
	b = wire.AppendFloat64(fields.AddShort(b, 1), 1.5)
	b = wire.AppendFloat32(fields.AddShort(b, 2), 2.5)
	b, inner := wire.BeginFields(fields.AddShort(b, 3))
	b = wire.AppendFloat64(inner.AddShort(b, 1), -1)
	b = wire.AppendBool(fields.AddShort(b, 4), true) // the inner map must not take this for its own
	b = wire.AppendInt(fields.AddShortWide(b, wideID), 70_000)
	for end := range len(b) + 1 {
		f.Add(b[:end])
	}
	f.Add([]byte{0x82, 4, 0xc3, 1, 7})       // out of order, and an integer for a float
	f.Add([]byte{0xde, 0, 1, 4, 0xc3})       // a long header
	f.Add([]byte{0x82, 4, 0xc3, 4, 0xc2, 0}) // a repeat, and a stray byte
	f.Fuzz(func(t *testing.T, data []byte) {
		outcome := func(straight bool) string {
			var v sample
			r := wire.NewReader(data)
			v.read(r, straight, 0)
			return fmt.Sprint(&v, r.Finish())
		}
		if got, want := outcome(true), outcome(false); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
