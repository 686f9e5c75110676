package workload

import (
	"fmt"
	"iter"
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

// scatterZones yields circles and polygons by turns.
func (p *Plan) scatterZones() iter.Seq[*fleet.DefineZone] {
	return func(yield func(*fleet.DefineZone) bool) {
		random := rand.New(rand.NewPCG(2, 2))
		radius := func() float64 { return leastRadius + (greatestRadius-leastRadius)*random.Float64() }
		for i := range p.zones {
			centre := fleet.Point{Lat: areaSouth + areaDegrees*random.Float64(), Lon: areaWest + areaDegrees*random.Float64()}
			rule := fleet.ZoneRule{Centre: centre, Radius: radius()}
			if i%2 == 1 {
				ring := make([]fleet.Point, zoneCorners)
				for corner := range ring {
					ring[corner] = travel(centre, radius(), 2*math.Pi*float64(corner)/zoneCorners)
				}
				rule = fleet.ZoneRule{Polygons: [][][]fleet.Point{{ring}}}
			}
			if !yield(&fleet.DefineZone{ID: fleet.MustPlaceID(fmt.Sprint("zone-", i)), Rule: rule}) {
				return
			}
		}
	}
}
