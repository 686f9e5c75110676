package master

import (
	"cmp"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

//tandem:query
func (*Master) onGetCatalogue(tx *app.Tx, _ *fleet.GetCatalogue) (*fleet.Catalogue, error) {
	f := fleet.State(tx)
	return &fleet.Catalogue{
		Settings: f.Settings(), PlacesVersion: f.PlacesVersion(),
		Vehicles: uint64(f.Vehicles().Len()), Routes: uint64(f.Routes().Len()), Zones: uint64(f.Zones().Len()),
	}, nil
}

//tandem:query
func (*Master) onListRoutes(tx *app.Tx, m *fleet.ListRoutes) (*fleet.RoutePage, error) {
	page, budget := new(fleet.RoutePage), budgetFor(m.Limit)
	for id, route := range fleet.State(tx).Routes().From(m.From) {
		rule := route.Rule()
		if !budget.take(rule.Points()) {
			page.Next = id
			break
		}
		page.Routes = append(page.Routes, fleet.NamedRoute{ID: id, Rule: rule})
	}
	return page, nil
}

//tandem:query
func (*Master) onListZones(tx *app.Tx, m *fleet.ListZones) (*fleet.ZonePage, error) {
	page, budget := new(fleet.ZonePage), budgetFor(m.Limit)
	for id, zone := range fleet.State(tx).Zones().From(m.From) {
		rule := zone.Rule()
		if !budget.take(rule.Points()) {
			page.Next = id
			break
		}
		page.Zones = append(page.Zones, fleet.NamedZone{ID: id, Rule: rule})
	}
	return page, nil
}

//tandem:query
func (*Master) onListGroups(tx *app.Tx, _ *fleet.ListGroups) (*fleet.GroupList, error) {
	list := new(fleet.GroupList)
	for id, rule := range fleet.State(tx).Groups().All() {
		list.Groups = append(list.Groups, fleet.NamedGroup{ID: id, Rule: rule})
	}
	return list, nil
}

// budget keeps a page quick to make, and within a reply's size.
type budget struct{ limit, places, points int }

const (
	pagePlaces = 1000
	pagePoints = 20_000
)

func budgetFor(limit uint32) budget {
	return budget{limit: int(min(cmp.Or(limit, pagePlaces), pagePlaces))}
}

// take reports whether another place fits. The first always does.
func (r *budget) take(points int) bool {
	r.places, r.points = r.places+1, r.points+points
	return r.places == 1 || r.places <= r.limit && r.points <= pagePoints
}
