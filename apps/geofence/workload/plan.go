package workload

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
	"github.com/tandem-platform/tandem/runtime/state"
)

const (
	routePoints = 200
	pointGap    = 50.0 // metres
	corridor    = 40.0
	gpsNoise    = 15.0
	confirm     = 2

	// Routes start within this square.
	areaSouth, areaWest, areaDegrees = 30, -98, 0.5

	degreesPerMetre = 180 / math.Pi / geo.EarthRadius

	// One vehicle in strayers is off its route for the first fixes of every
	// cycle. Another has a single bad fix in each, which must raise nothing.
	strayers    = 20
	cycleFixes  = 8
	detourFixes = 3
)

// Plan says where every vehicle is at every fix, and so which alerts are due,
// without using the geometry that is being tested.
type Plan struct {
	vehicles uint64
	routes   []fleet.DefineRoute
	points   []fleet.Point // all the routes', end to end
	detours  []float64     // for each route, a latitude well north of all of it
	stride   uint64
	zones    int
}

// NewPlan returns the same plan whenever it is given the same sizes.
func NewPlan(vehicles, routes int) *Plan {
	p := &Plan{vehicles: uint64(vehicles), stride: uint64(float64(vehicles)/math.Phi) | 1}
	// Taking vehicles in a scattered order denies the processor's caches an easy time.
	for gcd(p.stride, p.vehicles) != 1 {
		p.stride++
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range routes {
		line, north := windingLine(random), -90.0
		for _, point := range line {
			north = max(north, point.Lat)
		}
		p.points = append(p.points, line...)
		p.detours = append(p.detours, north+5*corridor*degreesPerMetre)
		p.routes = append(p.routes, fleet.DefineRoute{
			ID: fleet.MustPlaceID(fmt.Sprint("route-", i)), Rule: fleet.RouteRule{Lines: [][]fleet.Point{line}, Corridor: corridor, Confirm: confirm},
		})
	}
	return p
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func windingLine(random *rand.Rand) []fleet.Point {
	at := fleet.Point{Lat: areaSouth + areaDegrees*random.Float64(), Lon: areaWest + areaDegrees*random.Float64()}
	heading := 2 * math.Pi * random.Float64()
	line := make([]fleet.Point, routePoints)
	for i := range line {
		line[i], heading = at, heading+0.35*random.NormFloat64()
		at = travel(at, pointGap, heading)
	}
	return line
}

// travel is for short ways.
func travel(at fleet.Point, metres, heading float64) fleet.Point {
	at.Lat += metres * degreesPerMetre * math.Cos(heading)
	at.Lon += metres * degreesPerMetre * math.Sin(heading) / math.Cos(at.Lat*math.Pi/180)
	return at
}

func vehicleID(vehicle uint64) (id fleet.VehicleID) {
	setVehicleID(&id, vehicle)
	return id
}

func setVehicleID(id *fleet.VehicleID, vehicle uint64) {
	_ = id.UnmarshalText(strconv.AppendUint(append(make([]byte, 0, 32), "bus-"...), vehicle, 10)) // it fits
}

func (p *Plan) routeOf(vehicle uint64) uint64 { return vehicle / strayers % uint64(len(p.routes)) }

// Routes returns the routes, each of which is one line.
func (p *Plan) Routes() []fleet.DefineRoute { return p.routes }

// Vehicles yields each vehicle's id, and the index of its route.
func (p *Plan) Vehicles() iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for vehicle := range p.vehicles {
			if !yield(vehicleID(vehicle).String(), int(p.routeOf(vehicle))) {
				return
			}
		}
	}
}

// Definitions yields the routes, the zones and the vehicles, as the master takes them.
func (p *Plan) Definitions() iter.Seq[fleet.AdminMessage] {
	return func(yield func(fleet.AdminMessage) bool) {
		for i := range p.routes {
			if !yield(&p.routes[i]) {
				return
			}
		}
		random := rand.New(rand.NewPCG(2, 2))
		for i := range p.zones {
			if !yield(randomZone(random, i)) {
				return
			}
		}
		var definition fleet.DefineVehicle
		for vehicle := range p.vehicles {
			definition = fleet.DefineVehicle{ID: vehicleID(vehicle), Route: state.Some(p.routes[p.routeOf(vehicle)].ID)}
			if !yield(&definition) {
				return
			}
		}
	}
}

// turn says whose a fix is, and where on its route.
type turn struct {
	round, vehicle, route uint64
	edge                  *[2]fleet.Point
}

// turnOf returns the turn of the fix that has i before it. A vehicle drives to the end of its line, and back.
func (p *Plan) turnOf(i uint64) turn {
	t := turn{round: i / p.vehicles, vehicle: i % p.vehicles * p.stride % p.vehicles}
	t.route = p.routeOf(t.vehicle)
	edge := (t.vehicle*31 + t.round) % (2 * (routePoints - 1))
	edge = min(edge, 2*(routePoints-1)-1-edge)
	t.edge = (*[2]fleet.Point)(p.points[t.route*routePoints+edge:])
	return t
}

// Fill sets the vehicle and position of the fix that has i before it, with no audit. It is safe for concurrent use.
func (p *Plan) Fill(fix *fleet.Fix, i uint64) { p.fill(fix, i, new(p.turnOf(i))) }

// fill sets the vehicle and position of the fix that has i before it, and returns the alert that the fix must raise, or 0.
func (p *Plan) fill(fix *fleet.Fix, i uint64, t *turn) fleet.Event {
	round, vehicle := t.round, t.vehicle
	noise := (i + 1) * 0x9e3779b97f4a7c15
	along, aside := float64(noise>>48)/(1<<16), float64(int16(noise>>32))/(1<<15)
	from, to := t.edge[0], t.edge[1]
	setVehicleID(&fix.Vehicle, vehicle)
	fix.Position = fleet.Point{Lat: from.Lat + along*(to.Lat-from.Lat) + aside*gpsNoise*degreesPerMetre, Lon: from.Lon + along*(to.Lon-from.Lon)}

	firstDetour := vehicle / strayers % cycleFixes
	if round < firstDetour {
		return 0
	}
	step, strays := (round-firstDetour)%cycleFixes, vehicle%strayers == 0
	if strays && step < detourFixes || vehicle%strayers == 1 && step == 0 {
		fix.Position.Lat = p.detours[t.route]
	}
	switch {
	case strays && step == confirm-1:
		return fleet.EventLeftRoute
	case strays && step == detourFixes+confirm-1:
		return fleet.EventReturned
	}
	return 0
}
