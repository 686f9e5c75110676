package dashboard

import (
	"context"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard/atlas"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

const (
	maxShapes = 500_000
	maxPoints = 5_000_000

	pointsToAThing = 20 // for the sweep's pace
)

// placeScan is the routes and zones, as they were at a version or a little later.
type placeScan struct {
	version       uint64
	routes, zones []string
	shapes        []atlas.Shape
	points        int
	extent        atlas.Extent
	partial       bool // there are more than fit
}

func (l *live) loadPlaces(ctx context.Context, last *placeScan) (*placeScan, error) {
	catalogue, err := ask(ctx, l.System.Master.GetCatalogue, &fleet.GetCatalogue{})
	if err != nil || last != nil && last.version == catalogue.PlacesVersion {
		return last, err
	}
	s := &placeScan{version: catalogue.PlacesVersion}
	if err := s.readRoutes(ctx, l.System.Master); err != nil {
		return nil, err
	} else if err := s.readZones(ctx, l.System.Master); err != nil {
		return nil, err
	}
	atlas.SortShapes(s.shapes)
	return s, nil
}

func (s *placeScan) readRoutes(ctx context.Context, master fleet.AdminCaller) error {
	var request fleet.ListRoutes
	return sweep(ctx, func() (int, bool, error) {
		page, err := ask(ctx, master.ListRoutes, &request)
		if err != nil {
			return 0, false, err
		}
		before := s.points
		for _, route := range page.Routes {
			id := route.ID.String()
			s.add(&s.routes, id, atlas.RouteShape(id, route.Rule))
		}
		request.From = page.Next
		return max(len(page.Routes), (s.points-before)/pointsToAThing), !page.Next.IsZero() && !s.partial, nil
	})
}

func (s *placeScan) readZones(ctx context.Context, master fleet.AdminCaller) error {
	var request fleet.ListZones
	return sweep(ctx, func() (int, bool, error) {
		page, err := ask(ctx, master.ListZones, &request)
		if err != nil {
			return 0, false, err
		}
		before := s.points
		for _, zone := range page.Zones {
			id := zone.ID.String()
			s.add(&s.zones, id, atlas.ZoneShapes(id, zone.Rule)...)
		}
		request.From = page.Next
		return max(len(page.Zones), (s.points-before)/pointsToAThing), !page.Next.IsZero() && !s.partial, nil
	})
}

func (s *placeScan) add(ids *[]string, id string, shapes ...atlas.Shape) {
	if s.partial = len(s.shapes) >= maxShapes || s.points >= maxPoints; s.partial {
		return
	}
	*ids = append(*ids, id)
	for _, shape := range shapes {
		s.shapes, s.points = append(s.shapes, shape), s.points+shape.Points()
		s.extent.Add(shape.Bound)
	}
}
