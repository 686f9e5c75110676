package rest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

const maxRoster = 1_000_000

const (
	idColumn = iota
	routeColumn
	speedColumn
	silenceColumn
)

var rosterColumns = []table.Column{
	idColumn:      {Names: strings.Fields("vehicle id device vehicle_id device_id unique_id identifier imei " + files.OtherVehicleHeadings + " name")},
	routeColumn:   {Names: []string{"route", "route_id", "route_name", "line"}, Optional: true},
	speedColumn:   {Names: []string{"speed_limit_kmh", "speed_limit", "speed_limit_mph", "max_speed", "limit"}, Optional: true},
	silenceColumn: {Names: []string{"silence", "silence_s", "silence_seconds", "silence_min", "silence_minutes", "silent_after", "timeout"}, Optional: true},
}

// roster is a spreadsheet of vehicles. A blank cell means none, and a missing column no change.
type roster struct {
	definitions []fleet.DefineVehicle
	places      map[fleet.VehicleID]int // in definitions
	routeLines  map[string]int          // where each route is first named
}

func (s *service) importVehicles(w http.ResponseWriter, r *http.Request) error {
	u, err := readUpload(r, parameters{})
	if err != nil {
		return err
	}
	list, err := readRoster(u.name, u.data)
	if err != nil {
		return invalid(err)
	}
	if err := s.checkRoutes(r.Context(), u.name, list.routeLines); err != nil {
		return err
	}
	b := newBatch(s.system.Master.DefineVehicle, len(list.definitions), nil)
	b.definitions = list.definitions
	b.prepare = func(ctx context.Context, i int) (exists bool, _ error) {
		id := b.definitions[i].ID
		b.result.Imported[i] = id.String()
		if !u.preview { // only a preview needs to look, since a missing column changes nothing
			return false, nil
		}
		page, err := ask(ctx, s.system.Processor.GetVehicle, &fleet.GetVehicle{ID: id})
		return err == nil && len(page.Vehicles) > 0, err
	}
	return b.run(r.Context(), w, s, u.preview)
}

func (s *service) checkRoutes(ctx context.Context, name string, lines map[string]int) error {
	for _, id := range slices.SortedFunc(maps.Keys(lines), func(a, b string) int { return cmp.Compare(lines[a], lines[b]) }) {
		if route, err := (routes{s}).get(ctx, id); err != nil {
			return err
		} else if route == nil {
			return refuse(http.StatusUnprocessableEntity, "%s:%d: there is no route %q", name, lines[id], id)
		}
	}
	return nil
}

func readRoster(name string, data []byte) (*roster, error) {
	rows, err := table.NewReader(name, bytes.NewReader(data), rosterColumns)
	if err != nil {
		return nil, err
	}
	list := &roster{places: map[fleet.VehicleID]int{}, routeLines: map[string]int{}}
	for {
		switch cells, err := rows.Next(); {
		case errors.Is(err, io.EOF) && len(list.definitions) == 0:
			return nil, fmt.Errorf("%s has a heading, but no vehicles", name)
		case errors.Is(err, io.EOF):
			return list, nil
		case err != nil:
			return nil, err
		default:
			if err := list.add(rows, cells); err != nil {
				return nil, &table.RowError{File: name, Line: rows.Line(), Err: err}
			}
		}
	}
}

func (r *roster) add(rows *table.Reader, cells []string) error {
	vehicle, err := vehicleIn(rows, cells)
	if err != nil {
		return err
	}
	definition, err := definitionOf(vehicle)
	if err != nil {
		return err
	}
	if earlier, repeated := r.places[definition.ID]; repeated {
		if !bytes.Equal(r.definitions[earlier].AppendTo(nil), definition.AppendTo(nil)) {
			return fmt.Errorf("the vehicle %q is on an earlier line too, with other values", definition.ID)
		}
		return nil
	} else if len(r.definitions) == maxRoster {
		return fmt.Errorf("a file may have up to %d vehicles", maxRoster)
	}
	r.places[definition.ID], r.definitions = len(r.definitions), append(r.definitions, definition)
	if route := or(vehicle.Route, ""); route != "" && r.routeLines[route] == 0 {
		r.routeLines[route] = rows.Line()
	}
	return nil
}

func vehicleIn(rows *table.Reader, cells []string) (*api.Vehicle, error) {
	vehicle := &api.Vehicle{ID: table.ID(cells[idColumn])}
	if rows.Has(routeColumn) {
		vehicle.Route = new(table.ID(cells[routeColumn]))
	}
	if rows.Has(speedColumn) {
		limit, err := api.ParseSpeed(measureIn(rows, cells, speedColumn))
		if vehicle.SpeedLimit = &limit; err != nil {
			return nil, fmt.Errorf("speed limit: %w", err)
		}
	}
	if rows.Has(silenceColumn) {
		silence, err := api.ParseDuration(measureIn(rows, cells, silenceColumn))
		if vehicle.Silence = &silence; err != nil {
			return nil, fmt.Errorf("silence: %w", err)
		}
	}
	return vehicle, nil
}

// measureIn gives a bare number the unit in its heading, as in "Speed limit (mph)".
func measureIn(rows *table.Reader, cells []string, column int) string {
	if _, err := table.Decimal(cells[column]); err != nil {
		return cmp.Or(cells[column], "0")
	}
	return table.WithUnit(cells[column], table.Unit(rows.Heading(column)))
}
