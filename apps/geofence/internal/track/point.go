// Package track is where a vehicle has been: how its points are encoded, and how
// they are stored in chunks on disk and found again by time.
package track

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/state"
)

// Point is a fix, to the millisecond and to about a centimetre.
type Point = fleet.TrackPoint

const perDegree = 1e7

// At returns a point that has only a time and a position.
func At(at time.Time, position fleet.Point) Point {
	return Point{At: at.UnixMilli(), Lat: round(position.Lat * perDegree), Lon: round(position.Lon * perDegree)}
}

func round(v float64) int64 { return int64(math.RoundToEven(v)) }

// Of returns the point of a fix that has been checked, and dated if it had no time.
func Of(fix *fleet.Fix, at time.Time) Point {
	p := At(at, fix.Position)
	p.Accuracy = uint32(round(100 * float64(fix.Accuracy)))
	p.Undated = fix.At.IsZero()
	if speed, given := fix.Speed.Get(); given {
		p.Speed = state.Some(uint32(round(100 * float64(speed))))
	}
	return p
}

// Time returns a point's time, in UTC.
func Time(p *Point) time.Time { return time.UnixMilli(p.At).UTC() }

// Position returns a point's position.
func Position(p *Point) fleet.Point {
	return fleet.Point{Lat: float64(p.Lat) / perDegree, Lon: float64(p.Lon) / perDegree}
}

// Fix returns as much of its fix as a point has.
func Fix(p *Point) fleet.Fix {
	fix := fleet.Fix{Position: Position(p), Accuracy: float32(p.Accuracy) / 100}
	fix.Speed = state.Optional[float32]{Value: float32(p.Speed.Value) / 100, Present: p.Speed.Present}
	if !p.Undated {
		fix.At = Time(p)
	}
	return fix
}

// Merge returns some points in order of time, without repeats. Those of one time stay in the order given.
func Merge(lists ...[]Point) (merged []Point) {
	all := slices.Concat(lists...)
	slices.SortStableFunc(all, func(a, b Point) int { return cmp.Compare(a.At, b.At) })
	for i := range all {
		if !isAmong(&all[i], merged) {
			merged = append(merged, all[i])
		}
	}
	return merged
}

// isAmong reports whether a point repeats one in a sorted list.
func isAmong(p *Point, sorted []Point) bool {
	i, _ := slices.BinarySearchFunc(sorted, p.At, func(q Point, at int64) int { return cmp.Compare(q.At, at) })
	for ; i < len(sorted) && sorted[i].At == p.At; i++ {
		if sorted[i].Lat == p.Lat && sorted[i].Lon == p.Lon {
			return true
		}
	}
	return false
}

// An encoded point is a byte of these flags, and then varints: how its time, latitude and longitude
// differ from those of the point before it, and its speed, accuracy and route if it has their flags.
const (
	inSeconds = 1 << iota // the difference in time
	hasSpeed
	hasAccuracy
	hasRoute // which differs from that of the point before
	isLate
	isUndated
	isUnrouted
)

// MaxPointBytes is the most that an encoded point takes.
const MaxPointBytes = 1 + 4*binary.MaxVarintLen64 + 2*binary.MaxVarintLen32

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

// Append encodes a point. The first of a list follows the zero Point.
func Append(b []byte, previous, p *Point) []byte {
	elapsed := p.At - previous.At
	flags := flagIf(elapsed%1000 == 0, inSeconds) | flagIf(p.Speed.Present, hasSpeed) | flagIf(p.Accuracy != 0, hasAccuracy) |
		flagIf(p.Route != previous.Route, hasRoute) | flagIf(p.Late, isLate) | flagIf(p.Undated, isUndated) | flagIf(p.Unrouted, isUnrouted)
	if flags&inSeconds != 0 {
		elapsed /= 1000
	}
	b = binary.AppendVarint(append(b, flags), elapsed)
	b = binary.AppendVarint(b, p.Lat-previous.Lat)
	b = binary.AppendVarint(b, p.Lon-previous.Lon)
	if flags&hasSpeed != 0 {
		b = binary.AppendUvarint(b, uint64(p.Speed.Value))
	}
	if flags&hasAccuracy != 0 {
		b = binary.AppendUvarint(b, uint64(p.Accuracy))
	}
	if flags&hasRoute != 0 {
		b = binary.AppendUvarint(b, p.Route)
	}
	return b
}

// Encode encodes a list of points.
func Encode(points []Point) (b []byte) {
	previous := new(Point)
	for i := range points {
		b = Append(b, previous, &points[i])
		previous = &points[i]
	}
	return b
}

var errMalformed = errors.New("the track's points are malformed")

// Decode appends the points of an encoded list.
func Decode(points []Point, encoded []byte) ([]Point, error) {
	var p Point
	r := varints{rest: encoded}
	for len(r.rest) > 0 {
		flags, elapsed := r.header()
		p.At += elapsed
		p.Lat += r.signed()
		p.Lon += r.signed()
		p.Speed = state.Optional[uint32]{}
		if flags&hasSpeed != 0 {
			p.Speed = state.Some(uint32(r.unsigned()))
		}
		p.Accuracy = 0
		if flags&hasAccuracy != 0 {
			p.Accuracy = uint32(r.unsigned())
		}
		if flags&hasRoute != 0 {
			p.Route = r.unsigned()
		}
		p.Late = flags&isLate != 0
		p.Undated = flags&isUndated != 0
		p.Unrouted = flags&isUnrouted != 0
		points = append(points, p)
	}
	return points, r.err
}

// span returns the earliest and the latest time of an encoded list. It only passes over the other numbers.
func span(encoded []byte) (earliest, latest int64, _ error) {
	earliest, latest = math.MaxInt64, math.MinInt64
	r := varints{rest: encoded}
	for at := int64(0); len(r.rest) > 0; {
		flags, elapsed := r.header()
		at += elapsed
		earliest = min(earliest, at)
		latest = max(latest, at)
		r.skip(2 + bits.OnesCount64(flags&(hasSpeed|hasAccuracy|hasRoute)))
	}
	return earliest, latest, r.err
}

// varints reads numbers until the first error, and zeros after it.
type varints struct {
	rest []byte
	err  error
}

func (r *varints) unsigned() uint64 {
	value, size := binary.Uvarint(r.rest)
	if size <= 0 {
		*r = varints{err: errMalformed}
		return 0
	}
	r.rest = r.rest[size:]
	return value
}

func (r *varints) signed() int64 {
	zigzag := r.unsigned()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// header reads a point's flags, and the milliseconds since the point before it.
func (r *varints) header() (flags uint64, elapsed int64) {
	flags = r.unsigned()
	elapsed = r.signed()
	if flags&inSeconds != 0 {
		elapsed *= 1000
	}
	return flags, elapsed
}

func (r *varints) skip(count int) {
	for i, b := range r.rest {
		count -= int(^b >> 7) // a varint ends with a byte whose top bit is clear
		if count == 0 {
			r.rest = r.rest[i+1:]
			return
		}
	}
	*r = varints{err: errMalformed}
}
