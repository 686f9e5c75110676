package rest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

const maxRoster = 1_000_000

// roster is a spreadsheet of vehicles. A blank cell means none, and a missing column no change.
type roster struct {
	report      files.Report
	definitions []fleet.DefineVehicle
	places      map[fleet.VehicleID]int // in definitions
	routeLines  map[string]int          // where each route is first named
}

func (s *service) importVehicles(w http.ResponseWriter, r *http.Request) error {
	u, err := readUpload(r, parameters{})
	if err != nil {
		return err
	}
	list, err := readRoster(u)
	if err != nil {
		return invalid(err)
	}
	if err := s.checkRoutes(r.Context(), u.name, list.routeLines); err != nil {
		return err
	}
	b := newBatch(s.system.Master.DefineVehicle, len(list.definitions), list.report)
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
		if route, err := (routes{s}).stored(ctx, id); err != nil {
			return err
		} else if route == nil {
			return refuse(http.StatusUnprocessableEntity, "%s:%d: there is no route %q", name, lines[id], id)
		}
	}
	return nil
}

func readRoster(u *upload) (list *roster, err error) {
	list = &roster{places: map[fleet.VehicleID]int{}, routeLines: map[string]int{}}
	list.report, err = files.ReadRoster(u.source(), list.add)
	if err == nil && len(list.definitions) == 0 {
		err = fmt.Errorf("%s has a heading, but no vehicles", u.name)
	}
	return list, err
}

func (r *roster) add(row files.Vehicle) error {
	vehicle := &api.Vehicle{ID: row.ID, Route: row.Route}
	if row.SpeedLimit != nil {
		vehicle.SpeedLimit = new(float32(*row.SpeedLimit))
	}
	if row.Silence != nil {
		if err := fleet.Within("silence, in seconds,", *row.Silence, 0, fleet.MaxDuration.Seconds()); err != nil {
			return err
		}
		vehicle.Silence = new(api.Duration(*row.Silence * float64(time.Second)))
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
	if route := definition.Route.Value.String(); route != "" && r.routeLines[route] == 0 {
		r.routeLines[route] = row.Line
	}
	return nil
}
