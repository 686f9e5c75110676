package wire

import (
	"fmt"
	"time"
)

// Instant is a time with no zone, and no pointer for the garbage collector to follow. Its zero value is the zero time.
type Instant struct {
	seconds int64 // after the zero time
	nanos   int32
}

// unixEpoch is in seconds after the zero time.
const unixEpoch = 62_135_596_800

// A timestamp of 8 bytes has the nanoseconds above this many bits of seconds.
const secondsBits = 34

// InstantOf converts a time.
func InstantOf(t time.Time) Instant { return Instant{t.Unix() + unixEpoch, int32(t.Nanosecond())} }

// Time returns the instant, in UTC.
func (i Instant) Time() time.Time { return time.Unix(i.seconds-unixEpoch, int64(i.nanos)).UTC() }

// AppendTime appends v as a MessagePack timestamp, which holds no time zone.
func AppendTime(b []byte, v time.Time) []byte { return AppendInstant(b, InstantOf(v)) }

// AppendInstant appends v as a MessagePack timestamp.
func AppendInstant(b []byte, v Instant) []byte {
	seconds, nanos := uint64(v.seconds-unixEpoch), uint64(v.nanos)
	switch {
	case seconds>>secondsBits != 0:
		b = big.AppendUint32(append(b, ext8, 12, timestampExt), uint32(nanos))
		return big.AppendUint64(b, seconds)
	case nanos == 0 && seconds>>32 == 0:
		return big.AppendUint32(append(b, fixExt4, timestampExt), uint32(seconds))
	}
	return big.AppendUint64(append(b, fixExt8, timestampExt), nanos<<secondsBits|seconds)
}

// Time reads a timestamp, as UTC.
func (r *Reader) Time() time.Time { return r.Instant().Time() }

// Instant reads a timestamp.
func (r *Reader) Instant() Instant {
	var seconds, nanos uint64
	if rest := r.data[r.next:]; len(rest) >= 10 && rest[0] == fixExt8 && rest[1] == timestampExt {
		both := big.Uint64(rest[2:])
		seconds, nanos = both&(1<<secondsBits-1), both>>secondsBits
		r.next += 10
	} else {
		seconds, nanos = r.otherTime()
	}
	if nanos >= 1e9 {
		r.Fail(fmt.Errorf("a timestamp has %d nanoseconds", nanos))
	}
	if r.err != nil {
		return Instant{}
	}
	return Instant{int64(seconds) + unixEpoch, int32(nanos)}
}

func (r *Reader) otherTime() (seconds, nanos uint64) {
	switch tag := r.tag(); {
	case tag == fixExt8 && r.tag() == timestampExt:
		r.Fail(errTruncated)
	case tag == fixExt4 && r.tag() == timestampExt:
		seconds = r.number(4)
	case tag == ext8 && r.tag() == 12 && r.tag() == timestampExt:
		nanos, seconds = r.number(4), r.number(8)
	default:
		r.mismatch("a timestamp", tag)
	}
	return seconds, nanos
}
