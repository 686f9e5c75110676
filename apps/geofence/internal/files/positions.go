package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

const (
	vehicleColumn = iota
	timeColumn
	dateColumn
	latColumn
	lonColumn
	routeColumn
)

// PositionOptions settle what a positions file leaves open.
type PositionOptions struct {
	Vehicle string // for a file with no vehicle column
	Times   *table.Times
	OnSkip  func(*table.RowError)
}

// Positions is the content of a positions file, in the file's order.
type Positions struct {
	Fixes     []fleet.Fix
	HasRoutes bool
}

// ReadPositions reads a CSV file. Rows that cannot be used go to OnSkip.
func ReadPositions(name string, source io.Reader, options PositionOptions) (Positions, error) {
	rows, err := table.NewReader(name, source, []table.Column{
		vehicleColumn: {Names: []string{"vehicle_id", "vehicle", "device_id", "device", "bus_id", "bus", "unit_id", "unit", "vehicle_label", "vid", "imei", "id"}, Optional: true},
		timeColumn:    {Names: []string{"timestamp", "time", "datetime", "fix_time", "gps_time", "time_utc", "timestamp_utc", "recorded_at", "ts", "epoch", "date"}},
		dateColumn:    {Names: []string{"date"}, Optional: true},
		latColumn:     {Names: []string{"latitude", "lat", "position_latitude", "y"}},
		lonColumn:     {Names: []string{"longitude", "lon", "lng", "long", "position_longitude", "x"}},
		routeColumn:   {Names: []string{"route_id", "route", "line_id", "line", "route_short_name"}, Optional: true},
	})
	if err != nil {
		return Positions{}, err
	}
	if !rows.Has(vehicleColumn) && options.Vehicle == "" {
		return Positions{}, fmt.Errorf("%s has no column named vehicle_id or vehicle; if it is one vehicle's track, name that with --vehicle", name)
	}
	p := positionReader{name: name, options: options, hasVehicles: rows.Has(vehicleColumn)}
	for {
		cells, err := rows.Next()
		var bad *table.RowError
		switch {
		case errors.Is(err, io.EOF):
			err := p.settleDates()
			return Positions{p.fixes, rows.Has(routeColumn)}, err
		case errors.As(err, &bad):
			options.OnSkip(bad)
		case err != nil:
			return Positions{}, err
		default:
			p.add(cells, rows.Line())
		}
	}
}

type positionReader struct {
	name        string
	options     PositionOptions
	hasVehicles bool
	fixes       []fleet.Fix
	undated     []undated
}

// undated is a fix whose date can be read two ways, until a later row tells which.
type undated struct {
	fix, line int
	text      string
}

func (p *positionReader) add(cells []string, line int) {
	cells[vehicleColumn], cells[routeColumn] = table.ID(cells[vehicleColumn]), table.ID(cells[routeColumn])
	if !p.hasVehicles {
		cells[vehicleColumn] = p.options.Vehicle
	} else if p.options.Vehicle != "" && cells[vehicleColumn] != p.options.Vehicle {
		return
	}
	fix, err := parseFix(cells)
	if err == nil {
		text := cells[timeColumn]
		if date := cells[dateColumn]; date != "" && date != text && isTimeOfDay(text) {
			text = date + " " + text
		}
		if fix.At, err = p.options.Times.Parse(text); errors.Is(err, table.ErrAmbiguous) {
			p.undated, err = append(p.undated, undated{len(p.fixes), line, text}), nil
		} else if err == nil && !fix.At.After(time.Time{}) {
			err = fmt.Errorf("%q stands for no time", text)
		}
	}
	if err != nil {
		p.options.OnSkip(&table.RowError{File: p.name, Line: line, Err: err})
		return
	}
	p.fixes = append(p.fixes, fix)
}

func isTimeOfDay(text string) bool { return strings.Contains(text[:min(3, len(text))], ":") }

func parseFix(cells []string) (fix fleet.Fix, err error) {
	if cells[vehicleColumn] == "" {
		return fix, errors.New("the vehicle is missing")
	}
	var vehicleErr, routeErr, latErr, lonErr error
	fix.Vehicle, vehicleErr = fleet.ParseVehicleID(cells[vehicleColumn])
	fix.Route, routeErr = fleet.ParsePlaceID(cells[routeColumn])
	if fix.Position.Lat, latErr = table.Decimal(cells[latColumn]); latErr != nil {
		latErr = fmt.Errorf("latitude %w", latErr)
	}
	if fix.Position.Lon, lonErr = table.Decimal(cells[lonColumn]); lonErr != nil {
		lonErr = fmt.Errorf("longitude %w", lonErr)
	}
	return fix, cmp.Or(vehicleErr, routeErr, latErr, lonErr, fix.Position.Check())
}

func (p *positionReader) settleDates() (err error) {
	for _, u := range p.undated {
		if p.fixes[u.fix].At, err = p.options.Times.Parse(u.text); err != nil {
			return fmt.Errorf("%s:%d: %w; give --date-order dmy or mdy", p.name, u.line, err)
		}
	}
	return nil
}
