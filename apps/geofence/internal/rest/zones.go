package rest

import (
	"cmp"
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

func (s zones) get(ctx context.Context, id string) (*api.Zone, error) {
	key, err := fleet.ParsePlaceID(id)
	if err != nil {
		return nil, invalidField("id", err)
	}
	page, err := ask(ctx, s.system.Master.ListZones, &fleet.ListZones{From: key, Limit: 1})
	if err != nil || len(page.Zones) == 0 || page.Zones[0].ID != key {
		return nil, err
	}
	return zoneOf(&page.Zones[0]), nil
}

func (s zones) put(ctx context.Context, id string, given *api.Zone) error {
	return s.patch(ctx, &api.Zone{ID: id}, given)
}

func (s zones) patch(ctx context.Context, old, given *api.Zone) error {
	rule, err := shapeOf(old, given)
	if err != nil {
		return err
	}
	rule.Confirm = or(cmp.Or(given.Confirm, old.Confirm), 1)
	rule.Dwell = time.Duration(or(cmp.Or(given.Dwell, old.Dwell), 0))
	rule.SpeedLimit = or(cmp.Or(given.SpeedLimit, old.SpeedLimit), 0)
	rule.Hours = or(cmp.Or(given.Hours, old.Hours), "")
	rule.TimeZone = or(cmp.Or(given.TimeZone, old.TimeZone), "")
	if rule.Groups, err = fleet.ParseGroups(or(cmp.Or(given.Groups, old.Groups), nil)); err != nil {
		return invalidField("groups", err)
	}
	if err := geo.CheckZone(rule); err != nil {
		return invalid(err)
	}
	return change(ctx, s.service, s.system.Master.DefineZone, &fleet.DefineZone{ID: fleet.MustPlaceID(old.ID), Rule: rule}) // get has taken the id
}

// shapeOf lets a circle that is moved keep its radius, and one that becomes a polygon lose it.
func shapeOf(old, given *api.Zone) (rule fleet.ZoneRule, err error) {
	geometry := given.Geometry
	if geometry == nil {
		geometry = old.Geometry
	}
	if geometry == nil {
		return rule, invalidField("geometry", errNoGeometry)
	} else if rule, err = files.ParseArea(geometry); err != nil {
		return rule, invalidField("geometry", err)
	}
	if len(rule.Polygons) > 0 {
		if or(given.Radius, 0) != 0 {
			err = errors.New("it goes only with a Point")
		}
		return rule, invalidField("radius_m", err)
	}
	if rule.Radius = or(cmp.Or(given.Radius, old.Radius), rule.Radius); rule.Radius == 0 {
		return rule, invalidField("radius_m", errors.New("a Point needs one"))
	}
	return rule, invalid(fleet.Within("radius_m", rule.Radius, geo.MinRadius, geo.MaxRadius))
}

func (s zones) remove(ctx context.Context, id string) error {
	return change(ctx, s.service, s.system.Master.RemoveZone, &fleet.RemoveZone{ID: fleet.MustPlaceID(id)})
}
