package replay

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/runtime/state"
)

// largeCount is how many fixes show that a file is good, and worth starting the system for before its end.
const largeCount = 100_000

// input is all that a replay sends.
type input struct {
	options Options
	console *progress.Console

	routing  *routing
	zones    []files.Zone
	vehicles vehicles
	fixes    *sorter
	count    atomic.Int64 // of the fixes
	skips    skips
	visited  coverage
	onLarge  func() // is called once there are largeCount fixes, unless it is nil
}

func newInput(options Options, console *progress.Console) *input {
	return &input{options: options, console: console, vehicles: vehicles{numbers: map[fleet.VehicleID]uint32{}}, fixes: newSorter(), skips: skips{}}
}

func (in *input) read(ctx context.Context, stdin io.Reader) error {
	columns, err := shareColumns(&in.options)
	if err != nil {
		return err
	}
	routes, err := readPlaces(in, in.options.Routes, columns.routes, files.ReadRoutes, in.options.Route)
	if err != nil {
		return err
	}
	in.routing = newRouting(routes)
	if in.zones, err = readPlaces(in, in.options.Zones, columns.zones, files.ReadZones, in.options.Zone); err != nil {
		return err
	}
	name, source := "stdin", stdin
	if in.options.Positions != "-" {
		file, err := os.Open(in.options.Positions)
		if err != nil {
			return err
		}
		defer file.Close()
		name, source = file.Name(), file
	}
	report, err := in.readPositions(ctx, name, source, columns.positions)
	in.say(report.Sentences(name))
	if err := cmp.Or(err, in.fixes.finish()); err != nil {
		return err
	}
	notes, err := in.routing.settle(in.options.Routes, name, report.Understood)
	notes = append(notes, in.visited.farZones(in.options.Zones, in.zones)...)
	if len(routes) == 0 && len(in.zones) == 0 && in.options.Settings.SpeedLimit == 0 {
		notes = append(notes, "with no --routes, --zones or --speed-limit, there can be no alerts")
	}
	if len(in.vehicles.all) > 2 && int64(len(in.vehicles.all)) == in.count.Load() {
		notes = append(notes, name+": each row is of another vehicle; if its column only numbers the rows, give --column vehicle=NAME, or --column vehicle= for none")
	}
	in.say(notes)
	return err
}

func readPlaces[Rule, Place any](in *input, path string, columns parts.Choices, read func(files.Source, Rule) ([]Place, files.Report, error), defaults Rule) ([]Place, error) {
	if path == "" {
		return nil, nil
	}
	source, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	source.Choices = columns
	places, report, err := read(source, defaults)
	in.say(report.Sentences(path))
	return places, err
}

func (in *input) say(notes []string) {
	for _, note := range notes {
		fmt.Fprintln(in.console, note)
	}
}

func (in *input) readPositions(ctx context.Context, name string, source io.Reader, columns parts.Choices) (files.Report, error) {
	meter := newMeter(ctx, source)
	defer meter.Close()
	defer in.console.Watch(func() string {
		return fmt.Sprintf("reading: %s fixes%s", progress.Grouped(in.count.Load()), share(meter.done.Load(), meter.size))
	})()
	return files.ReadPositions(name, meter, files.PositionOptions{
		Vehicle: in.options.Vehicle, DateOrder: in.options.DateOrder, Zone: in.options.TimeZone, Choices: columns, Take: in.add,
		Skip: func(reason files.Reason, cause error) {
			if in.skips[reason]++; cause != nil && in.skips[reason] <= maxExamples {
				fmt.Fprintf(in.console, "%v (skipped)\n", cause)
			}
		},
	})
}

func (in *input) add(fix *fleet.Fix) error {
	number, err := in.vehicles.number(&fix.Vehicle)
	if err != nil {
		return err
	}
	vehicle := &in.vehicles.all[number]
	vehicle.route = in.routing.number(&fix.Route, vehicle.route)
	if in.count.Add(1) == largeCount && in.onLarge != nil {
		in.onLarge()
	}
	in.visited.add(fix.Position)
	r := record{
		seconds: fix.At.Unix(), nanos: int32(fix.At.Nanosecond()), lat: fix.Position.Lat, lon: fix.Position.Lon,
		vehicle: number, route: vehicle.route, accuracy: fix.Accuracy, speed: fix.Speed.Or(-1),
	}
	return in.fixes.add(&r)
}

// eachFix calls take with the fixes in time order, until it fails.
func (in *input) eachFix(take func(*fleet.Fix) error) error {
	var fix fleet.Fix
	return in.fixes.records.Each(func(item []byte) error {
		r := decodeRecord(item)
		fix.Vehicle = in.vehicles.all[r.vehicle].id
		fix.At = time.Unix(r.seconds, int64(r.nanos))
		fix.Position = fleet.Point{Lat: r.lat, Lon: r.lon}
		fix.Route = in.routing.names[r.route]
		fix.Accuracy = r.accuracy
		fix.Speed = state.Optional[float32]{Value: max(r.speed, 0), Present: r.speed >= 0}
		return take(&fix)
	})
}

func (in *input) definitions(yield func(fleet.AdminMessage) bool) {
	more := yield(&fleet.DefineSettings{Settings: in.options.Settings})
	for i := range in.routing.routes {
		more = more && yield(&in.routing.routes[i].DefineRoute)
	}
	for i := range in.zones {
		in.zones[i].Rule.Groups = nil // a replay's vehicles are in none, so the zone would apply to nobody
		more = more && yield(&in.zones[i].DefineZone)
	}
	for _, vehicle := range in.vehicles.all {
		more = more && yield(&fleet.DefineVehicle{ID: vehicle.id, Route: state.Some(in.routing.everyones)})
	}
}
