package rest

import (
	"context"
	"errors"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

type zones struct{ *service }

func zoneOf(z *fleet.NamedZone) *api.Zone {
	zone := &api.Zone{
		ID: z.ID.String(), Confirm: new(max(z.Rule.Confirm, 1)), Dwell: new(api.Duration(z.Rule.Dwell)), SpeedLimit: new(z.Rule.SpeedLimit),
		Groups: namesOf(z.Rule.Groups), Hours: new(z.Rule.Hours), TimeZone: new(z.Rule.TimeZone), Geometry: api.AreaGeometry(z.Rule),
	}
	if len(z.Rule.Polygons) == 0 {
		zone.Radius = new(z.Rule.Radius)
	}
	return zone
}

func (zones) idOf(z *api.Zone) string { return z.ID }

func (s zones) list(ctx context.Context, cursor string, limit int) (found []*api.Zone, next string, err error) {
	from, err := parsePlaceCursor(cursor)
	if err != nil {
		return nil, "", err
	}
	page, err := ask(ctx, s.system.Master.ListZones, &fleet.ListZones{From: from, Limit: uint32(limit)})
	if err != nil {
		return nil, "", err
	}
	for i := range page.Zones {
		found = append(found, zoneOf(&page.Zones[i]))
	}
	return found, placeCursor(page.Next), nil
}

// stored returns nil if there is no such zone.
func (s zones) stored(ctx context.Context, id string) (*fleet.NamedZone, error) {
	key, err := fleet.ParsePlaceID(id)
	if err != nil {
		return nil, invalidField("id", err)
	}
	page, err := ask(ctx, s.system.Master.ListZones, &fleet.ListZones{From: key, Limit: 1})
	if err != nil || len(page.Zones) == 0 || page.Zones[0].ID != key {
		return nil, err
	}
	return &page.Zones[0], nil
}

func (s zones) get(ctx context.Context, id string) (*api.Zone, error) {
	zone, err := s.stored(ctx, id)
	if zone == nil {
		return nil, err
	}
	return zoneOf(zone), nil
}

func (s zones) put(ctx context.Context, id string, given *api.Zone) error {
	if given.Geometry == nil {
		return invalidField("geometry", errNoGeometry)
	}
	return s.define(ctx, id, fleet.ZoneRule{Confirm: 1}, given)
}

// patch starts from the stored rule, since the old zone's GeoJSON only approximates great circles.
func (s zones) patch(ctx context.Context, old, given *api.Zone) error {
	zone, err := s.stored(ctx, old.ID)
	if err != nil {
		return err
	} else if zone == nil {
		return missing("zone", old.ID)
	}
	return s.define(ctx, old.ID, zone.Rule, given)
}

// define saves a rule, changed by the fields that are given.
func (s zones) define(ctx context.Context, id string, rule fleet.ZoneRule, given *api.Zone) (err error) {
	if err := reshape(&rule, given); err != nil {
		return err
	}
	rule.Confirm = or(given.Confirm, rule.Confirm)
	rule.Dwell = time.Duration(or(given.Dwell, api.Duration(rule.Dwell)))
	rule.SpeedLimit = or(given.SpeedLimit, rule.SpeedLimit)
	rule.Hours = or(given.Hours, rule.Hours)
	rule.TimeZone = or(given.TimeZone, rule.TimeZone)
	if given.Groups != nil {
		if rule.Groups, err = fleet.ParseGroups(*given.Groups); err != nil {
			return invalidField("groups", err)
		}
	}
	if err := geo.CheckZone(rule); err != nil {
		return invalid(err)
	}
	return change(ctx, s.service, s.system.Master.DefineZone, &fleet.DefineZone{ID: fleet.MustPlaceID(id), Rule: rule}) // get has taken the id
}

// reshape lets a circle that is moved keep its radius, and one that becomes a polygon lose it.
func reshape(rule *fleet.ZoneRule, given *api.Zone) error {
	if given.Geometry != nil {
		area, err := files.ParseArea(given.Geometry)
		if err != nil {
			return invalidField("geometry", err)
		}
		rule.Polygons = area.Polygons
		rule.Centre = area.Centre
		rule.Straight = len(area.Polygons) > 0
	}
	if len(rule.Polygons) > 0 {
		if or(given.Radius, 0) != 0 {
			return invalidField("radius_m", errors.New("it goes only with a Point"))
		}
		rule.Radius = 0
		return nil
	}
	rule.Radius = or(given.Radius, rule.Radius)
	if rule.Radius == 0 {
		return invalidField("radius_m", errors.New("a Point needs one"))
	}
	return invalid(fleet.Within("radius_m", rule.Radius, geo.MinRadius, geo.MaxRadius))
}

func (s zones) remove(ctx context.Context, id string) error {
	return change(ctx, s.service, s.system.Master.RemoveZone, &fleet.RemoveZone{ID: fleet.MustPlaceID(id)})
}
