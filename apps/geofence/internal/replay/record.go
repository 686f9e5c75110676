package replay

import (
	"encoding/binary"
	"math"
)

// record is a fix, made small for sorting.
type record struct {
	seconds        int64
	nanos          int32
	lat, lon       float64
	vehicle, route uint32 // numbers in place of ids
	accuracy       float32
	speed          float32 // negative for none
}

// An encoded record starts with its time, in bytes that sort as the time does.
const (
	timeBytes   = 12
	recordBytes = 44
	runBytes    = 12 << 20
)

var bigEndian = binary.BigEndian

func (r *record) appendTo(b []byte) []byte {
	b = bigEndian.AppendUint64(b, uint64(r.seconds)^1<<63)
	for _, word := range [...]uint32{uint32(r.nanos), r.vehicle, r.route, math.Float32bits(r.accuracy), math.Float32bits(r.speed)} {
		b = bigEndian.AppendUint32(b, word)
	}
	return bigEndian.AppendUint64(bigEndian.AppendUint64(b, math.Float64bits(r.lat)), math.Float64bits(r.lon))
}

func decodeRecord(b []byte) record {
	return record{
		seconds: int64(bigEndian.Uint64(b) ^ 1<<63), nanos: int32(bigEndian.Uint32(b[8:])),
		vehicle: bigEndian.Uint32(b[12:]), route: bigEndian.Uint32(b[16:]),
		accuracy: math.Float32frombits(bigEndian.Uint32(b[20:])), speed: math.Float32frombits(bigEndian.Uint32(b[24:])),
		lat: math.Float64frombits(bigEndian.Uint64(b[28:])), lon: math.Float64frombits(bigEndian.Uint64(b[36:])),
	}
}
