package wire

import (
	"fmt"
	"math"
)

// integer reads the integer that tag begins, as two's complement.
func (r *Reader) integer(tag byte) (v uint64, isNegative bool) {
	switch {
	case tag < fixMap:
		return uint64(tag), false
	case tag >= uint8Tag && tag <= uint64Tag:
		return r.number(1 << (tag - uint8Tag)), false
	case tag >= negative:
		return uint64(int8(tag)), true
	case tag >= int8Tag && tag <= int64Tag:
		size := 1 << (tag - int8Tag)
		signed := int64(r.number(size)<<(64-8*size)) >> (64 - 8*size)
		return uint64(signed), signed < 0
	}
	r.mismatch("a number", tag)
	return 0, false
}

// Uint reads an unsigned integer that must fit in the given number of bits, which is 8 or more.
func (r *Reader) Uint(bits uint) uint64 {
	if tag := r.peek(); tag < fixMap {
		r.next++
		return uint64(tag)
	}
	switch rest := r.data[r.next:]; {
	case len(rest) > 4 && rest[0] == uint32Tag && bits >= 32:
		r.next += 5
		return uint64(big.Uint32(rest[1:]))
	case len(rest) > 2 && rest[0] == uint16Tag && bits >= 16:
		r.next += 3
		return uint64(big.Uint16(rest[1:]))
	case len(rest) > 1 && rest[0] == uint8Tag:
		r.next += 2
		return uint64(rest[1])
	}
	return r.anyUint(bits)
}

func (r *Reader) anyUint(bits uint) uint64 {
	v, isNegative := r.integer(r.tag())
	if isNegative || v>>(bits-1)>>1 != 0 {
		r.overflow(v, isNegative, "uint", bits)
		return 0
	}
	return v
}

// Int reads a signed integer that must fit in the given number of bits.
func (r *Reader) Int(bits uint) int64 {
	if tag := r.peek(); tag < fixMap {
		r.next++
		return int64(tag)
	}
	switch rest := r.data[r.next:]; {
	case len(rest) > 4 && rest[0] == uint32Tag && bits > 32:
		r.next += 5
		return int64(big.Uint32(rest[1:]))
	case len(rest) > 2 && rest[0] == uint16Tag && bits > 16:
		r.next += 3
		return int64(big.Uint16(rest[1:]))
	}
	v, isNegative := r.integer(r.tag())
	if sign := int64(v) >> (bits - 1); isNegative && sign != -1 || !isNegative && sign != 0 {
		r.overflow(v, isNegative, "int", bits)
		return 0
	}
	return int64(v)
}

func (r *Reader) overflow(v uint64, isNegative bool, kind string, bits uint) {
	if r.err != nil {
		r.next = len(r.data)
		return
	}
	sign := ""
	if isNegative {
		sign, v = "-", -v
	}
	r.Fail(fmt.Errorf("%s%d does not fit %s%d", sign, v, kind, bits))
}

// Float64 reads a number. It takes integers too, because many encoders write
// whole numbers as integers.
func (r *Reader) Float64() float64 {
	if rest := r.data[r.next:]; len(rest) > 8 && rest[0] == tagDouble {
		r.next += 9
		return math.Float64frombits(big.Uint64(rest[1:]))
	}
	return r.anyFloat()
}

func (r *Reader) anyFloat() float64 {
	tag := r.tag()
	switch tag {
	case tagDouble:
		r.Fail(errTruncated)
		return 0
	case tagFloat:
		return float64(math.Float32frombits(uint32(r.number(4))))
	}
	v, isNegative := r.integer(tag)
	if isNegative {
		return float64(int64(v))
	}
	return float64(v)
}

// Float32 reads a number, and rounds it if it is a float64.
func (r *Reader) Float32() float32 {
	if r.More() && r.data[r.next] == tagFloat {
		r.next++
		return math.Float32frombits(uint32(r.number(4)))
	}
	wide := r.Float64()
	if math.IsInf(float64(float32(wide)), 0) && !math.IsInf(wide, 0) {
		r.Fail(fmt.Errorf("%g does not fit float32", wide))
		return 0
	}
	return float32(wide)
}
