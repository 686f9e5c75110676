package rest

import (
	"context"
	"errors"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

var errNoGeometry = errors.New("it is missing")

func defaultRoute() fleet.RouteRule { return fleet.RouteRule{Corridor: 100, Confirm: 1} }

type routes struct{ *service }

func routeOf(r *fleet.NamedRoute) *api.Route {
	return &api.Route{ID: r.ID.String(), Corridor: new(r.Rule.Corridor), Confirm: new(max(r.Rule.Confirm, 1)), Geometry: api.RouteGeometry(r.Rule)}
}

func (routes) idOf(r *api.Route) string { return r.ID }

func (s routes) list(ctx context.Context, cursor string, limit int) (found []*api.Route, next string, err error) {
	from, err := parsePlaceCursor(cursor)
	if err != nil {
		return nil, "", err
	}
	page, err := ask(ctx, s.system.Master.ListRoutes, &fleet.ListRoutes{From: from, Limit: uint32(limit)})
	if err != nil {
		return nil, "", err
	}
	for i := range page.Routes {
		found = append(found, routeOf(&page.Routes[i]))
	}
	return found, placeCursor(page.Next), nil
}

// stored returns nil if there is no such route.
func (s routes) stored(ctx context.Context, id string) (*fleet.NamedRoute, error) {
	key, err := fleet.ParsePlaceID(id)
	if err != nil {
		return nil, invalidField("id", err)
	}
	page, err := ask(ctx, s.system.Master.ListRoutes, &fleet.ListRoutes{From: key, Limit: 1})
	if err != nil || len(page.Routes) == 0 || page.Routes[0].ID != key {
		return nil, err
	}
	return &page.Routes[0], nil
}

func (s routes) get(ctx context.Context, id string) (*api.Route, error) {
	route, err := s.stored(ctx, id)
	if route == nil {
		return nil, err
	}
	return routeOf(route), nil
}

func (s routes) put(ctx context.Context, id string, given *api.Route) error {
	if given.Geometry == nil {
		return invalidField("geometry", errNoGeometry)
	}
	return s.define(ctx, id, defaultRoute(), given)
}

// patch starts from the stored rule, since the old route's GeoJSON only approximates great circles.
func (s routes) patch(ctx context.Context, old, given *api.Route) error {
	route, err := s.stored(ctx, old.ID)
	if err != nil {
		return err
	} else if route == nil {
		return missing("route", old.ID)
	}
	return s.define(ctx, old.ID, route.Rule, given)
}

// define saves a rule, changed by the fields that are given.
func (s routes) define(ctx context.Context, id string, rule fleet.RouteRule, given *api.Route) (err error) {
	rule.Corridor = or(given.Corridor, rule.Corridor)
	rule.Confirm = or(given.Confirm, rule.Confirm)
	if given.Geometry != nil {
		rule.Straight = true
		if rule.Lines, err = files.ParseLines(given.Geometry); err != nil {
			return invalidField("geometry", err)
		}
	}
	if err := fleet.Within("corridor_m", rule.Corridor, geo.MinCorridor, geo.MaxCorridor); err != nil {
		return invalid(err)
	} else if err := geo.CheckRoute(rule); err != nil {
		return invalidField("geometry", err)
	}
	return change(ctx, s.service, s.system.Master.DefineRoute, &fleet.DefineRoute{ID: fleet.MustPlaceID(id), Rule: rule}) // get has taken the id
}

func (s routes) remove(ctx context.Context, id string) error {
	return change(ctx, s.service, s.system.Master.RemoveRoute, &fleet.RemoveRoute{ID: fleet.MustPlaceID(id)})
}
