package rest

import (
	"cmp"
	"context"
	"net/http"

	"golang.org/x/text/unicode/norm"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// storedID composes an id's accents, as those of files and devices are, unless an earlier release has stored it as it is.
func storedID[T any](ctx context.Context, things store[T], id string) (string, error) {
	composed := norm.NFC.String(id)
	if composed == id {
		return id, nil
	}
	thing, err := things.get(ctx, id)
	switch {
	case thing != nil:
		return id, nil
	case err != nil && answerFor(err).Status != http.StatusBadRequest: // an id may be too long until it is composed
		return "", err
	}
	return composed, nil
}

// respell gives a search the ids under which its vehicle and its place are stored.
func (s *service) respell(ctx context.Context, search *fleet.FindAlerts) error {
	vehicle, vehicleErr := storedID(ctx, vehicles{s}, search.Vehicle.String())
	route, routeErr := storedID(ctx, routes{s}, search.Place.String())
	place, zoneErr := storedID(ctx, zones{s}, search.Place.String())
	if err := cmp.Or(vehicleErr, routeErr, zoneErr); err != nil {
		return err
	}
	if route == search.Place.String() {
		place = route
	}
	return invalid(cmp.Or(search.Vehicle.UnmarshalText([]byte(vehicle)), search.Place.UnmarshalText([]byte(place))))
}
