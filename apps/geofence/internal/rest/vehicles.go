package rest

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/state"
)

// maxLooks is how many calls one page may take, when few things match.
const maxLooks = 200

// vehicles are read from the processor, which alone knows their state, and the routes that their devices name.
type vehicles struct{ *service }

func vehicleOf(v *fleet.VehicleStatus) *api.Vehicle {
	vehicle := &api.Vehicle{
		ID: v.ID.String(), Route: new(v.Route.String()), SpeedLimit: new(v.SpeedLimit), Silence: new(api.Duration(v.Silence)),
		Fixes: v.Fixes, Speed: math.Round(10*float64(v.Speed)) / 10, OffRoute: v.OffRoute, Speeding: v.Speeding, Silent: v.Silent, Zones: []string{},
		Groups: namesOf(v.Groups), TimeZone: new(v.TimeZone), SpeedUnit: new(""), Late: v.Late, Ignored: api.Ignored(v.Ignored),
	}
	if v.SpeedUnit != 0 {
		vehicle.SpeedUnit = new(v.SpeedUnit.String())
	}
	if v.Ignoring != 0 {
		vehicle.Ignoring = v.Ignoring.String()
	}
	if v.Fixes > 0 {
		vehicle.Lat, vehicle.Lon, vehicle.SeenAt = new(v.Position.Lat), new(v.Position.Lon), v.SeenAt.UTC()
	}
	for _, zone := range v.Zones {
		vehicle.Zones = append(vehicle.Zones, zone.String())
	}
	return vehicle
}

func (vehicles) idOf(v *api.Vehicle) string { return v.ID }

func (s vehicles) get(ctx context.Context, id string) (*api.Vehicle, error) {
	key, err := fleet.ParseVehicleID(id)
	if err != nil {
		return nil, invalidField("id", err)
	}
	page, err := ask(ctx, s.system.Processor.GetVehicle, &fleet.GetVehicle{ID: key})
	if err != nil || len(page.Vehicles) == 0 {
		return nil, err
	}
	return vehicleOf(&page.Vehicles[0]), nil
}

func (s vehicles) list(ctx context.Context, cursor string, limit int) ([]*api.Vehicle, string, error) {
	return s.scan(ctx, cursor, limit, func(*fleet.VehicleStatus) bool { return true })
}

// scan sorts each of the processor's pages by id, so that a cursor can
// point into one. A vehicle stays on its page whatever is added or removed.
func (s vehicles) scan(ctx context.Context, cursor string, limit int, wanted func(*fleet.VehicleStatus) bool) (found []*api.Vehicle, next string, err error) {
	at, err := parseScanCursor(cursor)
	if err != nil {
		return nil, "", errCursor
	}
	for range maxLooks {
		page, err := ask(ctx, s.system.Processor.ListVehicles, &fleet.ListVehicles{Cursor: at.page})
		if err != nil {
			return nil, "", err
		}
		slices.SortFunc(page.Vehicles, func(a, b fleet.VehicleStatus) int { return a.ID.Compare(b.ID) })
		for i := range page.Vehicles {
			if v := &page.Vehicles[i]; v.ID.Compare(at.after) > 0 && wanted(v) {
				if len(found) == limit {
					return found, at.String(), nil
				}
				found, at.after = append(found, vehicleOf(v)), v.ID
			}
		}
		if at = (scanCursor{page: page.Next}); page.Next == 0 {
			return found, "", nil
		}
	}
	return found, at.String(), nil
}

type scanCursor struct {
	page  uint64
	after fleet.VehicleID
}

func (c scanCursor) String() string {
	return fmt.Sprintf("%d.%s", c.page, base64.RawURLEncoding.EncodeToString([]byte(c.after.String())))
}

func parseScanCursor(text string) (c scanCursor, err error) {
	page, encoded, _ := strings.Cut(cmp.Or(text, "0"), ".")
	if c.page, err = strconv.ParseUint(page, 10, 64); err != nil {
		return c, err
	}
	after, err := base64.RawURLEncoding.DecodeString(encoded)
	if err == nil {
		c.after, err = fleet.ParseVehicleID(string(after))
	}
	return c, err
}

func (s vehicles) put(ctx context.Context, id string, given *api.Vehicle) error {
	return s.define(ctx, &api.Vehicle{
		ID: id, Route: new(or(given.Route, "")), SpeedLimit: new(or(given.SpeedLimit, 0)), Silence: new(or(given.Silence, 0)),
		Groups: new(or(given.Groups, nil)), TimeZone: new(or(given.TimeZone, "")), SpeedUnit: new(or(given.SpeedUnit, "")),
	})
}

func (s vehicles) patch(ctx context.Context, old, given *api.Vehicle) error {
	given.ID = old.ID
	return s.define(ctx, given)
}

func (s vehicles) define(ctx context.Context, given *api.Vehicle) error {
	if given.Route != nil {
		route, err := storedID(ctx, routes(s), *given.Route)
		if err != nil {
			return err
		}
		given.Route = &route
	}
	definition, err := definitionOf(given)
	if err != nil {
		return invalid(err)
	}
	return change(ctx, s.service, s.system.Master.DefineVehicle, &definition)
}

func definitionOf(v *api.Vehicle) (m fleet.DefineVehicle, err error) {
	if m.ID, err = fleet.ParseVehicleID(v.ID); err != nil {
		return m, fmt.Errorf("id: %w", err)
	}
	route, err := fleet.ParsePlaceID(or(v.Route, ""))
	if err != nil {
		return m, fmt.Errorf("route: %w", err)
	}
	m.Route = state.Optional[fleet.PlaceID]{Value: route, Present: v.Route != nil}
	m.SpeedLimit = state.Optional[float32]{Value: or(v.SpeedLimit, 0), Present: v.SpeedLimit != nil}
	m.Silence = state.Optional[time.Duration]{Value: time.Duration(or(v.Silence, 0)), Present: v.Silence != nil}
	m.TimeZone = state.Optional[string]{Value: or(v.TimeZone, ""), Present: v.TimeZone != nil}
	m.SpeedUnit.Present = v.SpeedUnit != nil
	if m.SpeedUnit.Value, err = fleet.ParseSpeedUnit(or(v.SpeedUnit, "")); err != nil {
		return m, err
	}
	m.Membership.Present = v.Groups != nil
	if m.Membership.Value.Groups, err = fleet.ParseGroups(or(v.Groups, nil)); err != nil {
		return m, fmt.Errorf("groups: %w", err)
	}
	return m, m.Check()
}

func (s vehicles) remove(ctx context.Context, id string) error {
	return change(ctx, s.service, s.system.Master.RemoveVehicle, &fleet.RemoveVehicle{ID: fleet.MustVehicleID(id)}) // get has taken the id
}
