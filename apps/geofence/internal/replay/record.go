package replay

import (
	"bufio"
	"encoding/binary"
	"math"
)

// record is a fix, made small for sorting.
type record struct {
	seconds        int64
	nanos          int32
	order          int32 // settles ties; it is not written
	lat, lon       float64
	vehicle, route uint32 // numbers in place of ids
	accuracy       float32
	speed          float32 // negative for none
}

const recordBytes = 44

var littleEndian = binary.LittleEndian

func (r *record) appendTo(b []byte) []byte {
	for _, word := range [...]uint64{uint64(r.seconds), math.Float64bits(r.lat), math.Float64bits(r.lon)} {
		b = littleEndian.AppendUint64(b, word)
	}
	for _, word := range [...]uint32{uint32(r.nanos), r.vehicle, r.route, math.Float32bits(r.accuracy), math.Float32bits(r.speed)} {
		b = littleEndian.AppendUint32(b, word)
	}
	return b
}

func (r *record) readFrom(in *bufio.Reader) error {
	b, err := in.Peek(recordBytes)
	if err != nil {
		return err
	}
	r.seconds, r.lat, r.lon = int64(littleEndian.Uint64(b)), math.Float64frombits(littleEndian.Uint64(b[8:])), math.Float64frombits(littleEndian.Uint64(b[16:]))
	r.nanos, r.vehicle, r.route = int32(littleEndian.Uint32(b[24:])), littleEndian.Uint32(b[28:]), littleEndian.Uint32(b[32:])
	r.accuracy, r.speed = math.Float32frombits(littleEndian.Uint32(b[36:])), math.Float32frombits(littleEndian.Uint32(b[40:]))
	_, err = in.Discard(recordBytes)
	return err
}
