package workload

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// Zones are the size of a stop or a yard.
const leastRadius, greatestRadius, zoneCorners = 10.0, 30.0, 6

// WithZones adds zones, in the square where the routes start. Their alerts are not planned.
func (p *Plan) WithZones(count int) *Plan {
	p.zones = count
	return p
}

// randomZone returns a circle for an even number, and a polygon for an odd one.
func randomZone(random *rand.Rand, number int) *fleet.DefineZone {
	radius := func() float64 { return leastRadius + (greatestRadius-leastRadius)*random.Float64() }
	centre := fleet.Point{Lat: areaSouth + areaDegrees*random.Float64(), Lon: areaWest + areaDegrees*random.Float64()}
	rule := fleet.ZoneRule{Centre: centre, Radius: radius()}
	if number%2 == 1 {
		ring := make([]fleet.Point, zoneCorners)
		for corner := range ring {
			ring[corner] = travel(centre, radius(), 2*math.Pi*float64(corner)/zoneCorners)
		}
		rule = fleet.ZoneRule{Polygons: [][][]fleet.Point{{ring}}}
	}
	return &fleet.DefineZone{ID: fleet.MustPlaceID(fmt.Sprint("zone-", number)), Rule: rule}
}
