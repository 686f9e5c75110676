// Package fleet is the geofencing model, and what its apps share.
package fleet

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

//go:generate go tool tandem gen fleet.yaml

// Check returns an error if p is not on the globe.
func (p Point) Check() error {
	switch lat, lon := math.Abs(p.Lat), math.Abs(p.Lon); {
	case lat <= 90 && lon <= 360: // some files run past 180 to stay in one piece
		return nil
	case lat <= 180 && lon <= 90:
		return fmt.Errorf("latitude %v is out of range; are latitude and longitude swapped?", p.Lat)
	}
	return fmt.Errorf("latitude %v, longitude %v is not a place in degrees", p.Lat, p.Lon)
}

// ErrNoVehicle starts the cause of a fix's failure, when its vehicle is not defined.
var ErrNoVehicle = errors.New("there is no vehicle")

// Check returns an error for a field that is out of range.
func (m *Fix) Check() error {
	if err := m.Position.Check(); err != nil {
		return err
	} else if !(m.Accuracy >= 0) {
		return fmt.Errorf("the accuracy is %v m", m.Accuracy)
	}
	return Within("the speed", m.Speed.Value, 0, MaxSpeed)
}

// NamesRoute reports whether the fix says which route it is serving. Unlike Route.IsZero, it does not copy the name.
func (m *Fix) NamesRoute() bool { return m.Route.length > 0 }

// Points returns how many the route has.
func (r RouteRule) Points() int { return countPoints(r.Lines) }

// Points returns how many the zone has; a circle has none.
func (z ZoneRule) Points() (count int) {
	for _, polygon := range z.Polygons {
		count += countPoints(polygon)
	}
	return count
}

func countPoints(lines [][]Point) (count int) {
	for _, line := range lines {
		count += len(line)
	}
	return count
}

// ParseEvent returns the event with a name.
func ParseEvent(name string) (Event, error) {
	var names []string
	for event := EventLeftRoute; event <= EventIgnored; event++ {
		if names = append(names, event.String()); strings.EqualFold(name, event.String()) {
			return event, nil
		}
	}
	return 0, fmt.Errorf("%.100q is not an event; they are %s", name, strings.Join(names, ", "))
}

// AlertID returns what an alert is known by outside the system.
func AlertID(origin string, number uint64) string {
	return origin + "-" + strconv.FormatUint(number, 10)
}

// LatencyBuckets is how many counts a Timing may have.
const LatencyBuckets = 40

// LatencyBound returns the longest latency that a bucket counts: 16 µs for the
// first, and twice as much for every second one. The last counts all that are longer too.
func LatencyBound(bucket int) time.Duration {
	return time.Duration(16e3 * math.Exp2(float64(bucket)/2))
}

// Record counts a latency.
func (t *Timing) Record(latency time.Duration, count uint64) {
	if t.Buckets == nil {
		t.Buckets = make([]uint64, LatencyBuckets)
	}
	bucket := math.Ceil(2 * math.Log2(float64(max(latency, LatencyBound(0)))/float64(LatencyBound(0))))
	t.Buckets[min(int(bucket), LatencyBuckets-1)] += count
}
