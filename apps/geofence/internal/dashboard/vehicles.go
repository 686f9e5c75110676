package dashboard

import (
	"context"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard/atlas"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

const maxVehicles = 1_000_000

// These states have no mark on the map.
const (
	unseen   = atlas.OffRoute + 1 + iota // it has no position yet
	ignoring                             // its latest fixes were ignored
)

var stateNames = [...]string{
	atlas.Normal: "normal", atlas.Silent: "silent", atlas.Speeding: "speeding", atlas.OffRoute: "off_route", unseen: "unseen", ignoring: "ignoring",
}

// stateSet has a bit for each state that a vehicle is in.
type stateSet uint8

func (s stateSet) has(state atlas.State) bool { return s&(1<<state) != 0 }

// fleetScan is one sweep of the vehicles.
type fleetScan struct {
	entries []entry
	located []atlas.Vehicle
	extent  atlas.Extent
	counts  [len(stateNames)]int
	partial bool // there are more than maxVehicles

	// The vehicles' counts of fixes add up to what the fleet's was at about
	// the mean of the times at which they were read.
	fixes   uint64
	started time.Time
	delays  float64 // the sum of those times, in seconds after started

	placeNames map[fleet.PlaceID]string
}

type entry struct {
	id, route string
	zones     []string
	groups    []string
	state     atlas.State // the one that its mark shows
	states    stateSet
}

func (l *live) loadVehicles(ctx context.Context, last *fleetScan) (*fleetScan, error) {
	c := &fleetScan{started: time.Now(), placeNames: map[fleet.PlaceID]string{}}
	if last != nil {
		c.entries, c.located = make([]entry, 0, len(last.entries)), make([]atlas.Vehicle, 0, len(last.located))
	}
	var request fleet.ListVehicles
	err := sweep(ctx, func() (int, bool, error) {
		page, err := ask(ctx, l.System.Processor.ListVehicles, &request)
		if err != nil {
			return 0, false, err
		}
		for i := range page.Vehicles {
			c.add(&page.Vehicles[i])
		}
		c.delays += float64(len(page.Vehicles)) * time.Since(c.started).Seconds()
		request.Cursor, c.partial = page.Next, page.Next != 0
		return len(page.Vehicles), c.partial && len(c.entries) < maxVehicles, nil
	})
	c.placeNames = nil
	return c, err
}

func (c *fleetScan) add(v *fleet.VehicleStatus) {
	e := entry{id: v.ID.String(), route: c.nameOf(v.Route), groups: fleet.GroupNames(v.Groups), state: stateOf(v), states: statesOf(v)}
	for _, zone := range v.Zones {
		e.zones = append(e.zones, c.nameOf(zone))
	}
	c.entries, c.fixes = append(c.entries, e), c.fixes+v.Fixes
	for state := range c.counts {
		if e.states.has(atlas.State(state)) {
			c.counts[state]++
		}
	}
	if e.state != unseen {
		at := atlas.Project(v.Position)
		c.located = append(c.located, atlas.Vehicle{ID: e.id, At: at, State: e.state})
		c.extent.Add(at.Bound())
	}
}

// nameOf lets the vehicles of one place share its name.
func (c *fleetScan) nameOf(id fleet.PlaceID) string {
	name, known := c.placeNames[id]
	if !known {
		name = id.String()
		c.placeNames[id] = name
	}
	return name
}

func (c *fleetScan) meanTime() time.Time {
	return c.started.Add(time.Duration(c.delays / float64(max(len(c.entries), 1)) * float64(time.Second)))
}

func statesOf(v *fleet.VehicleStatus) stateSet {
	states := stateSet(1) << stateOf(v)
	for state, in := range [...]bool{atlas.Silent: v.Silent, atlas.Speeding: v.Speeding, atlas.OffRoute: v.OffRoute, ignoring: v.Ignoring != 0} {
		if in {
			states |= 1 << state
		}
	}
	return states
}

// stateOf puts silence first, because the rest is then old news.
func stateOf(v *fleet.VehicleStatus) atlas.State {
	switch {
	case v.Fixes == 0:
		return unseen
	case v.Silent:
		return atlas.Silent
	case v.OffRoute:
		return atlas.OffRoute
	case v.Speeding:
		return atlas.Speeding
	}
	return atlas.Normal
}
