// Package geo tells where a place is: in a corridor around some lines, or in a zone.
//
// The Earth is a sphere, and the edge between two points is the shorter arc of
// the great circle through them. A rule that is Straight has edges that are
// straight in degrees instead, and is judged by short arcs that follow them.
package geo

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/hours"
)

// Limits on routes and zones.
const (
	MinCorridor = 1.0
	MaxCorridor = 100_000.0
	MinRadius   = 1.0
	MaxRadius   = 5_000e3
	MaxPoints   = 150_000
	MaxLines    = 10_000 // or rings

	maxLength = 50_000e3
	// Between opposite points there is no one shortest arc.
	maxEdge = 19_000e3
)

// CheckRoute returns an error if a rule cannot be made a Corridor.
func CheckRoute(rule fleet.RouteRule) error {
	if !(rule.Corridor >= MinCorridor && rule.Corridor <= MaxCorridor) {
		return fmt.Errorf("the corridor is %v m; it must be from %v to %v", rule.Corridor, MinCorridor, MaxCorridor)
	} else if err := checkSize(rule.Points(), len(rule.Lines)); err != nil {
		return err
	}
	for i, line := range rule.Lines {
		for j, p := range line {
			if err := p.Check(); err != nil {
				return fmt.Errorf("line %d, point %d: %w", i+1, j+1, err)
			}
		}
	}
	length := 0.0
	for i, line := range RouteAsArcs(rule).Lines {
		for j, p := range line {
			edge := Distance(line[max(0, j-1)], p)
			if edge > maxEdge {
				return fmt.Errorf("line %d, point %d is on the far side of the Earth from the last; put one between", i+1, j+1)
			}
			length += edge
		}
	}
	if length > maxLength {
		return fmt.Errorf("it is %.0f km long, over the limit of %.0f", length/1000, maxLength/1000)
	}
	return nil
}

func checkSize(points, lines int) error {
	switch {
	case points == 0:
		return errors.New("it has no points")
	case points > MaxPoints:
		return fmt.Errorf("it has %d points, over the limit of %d", points, MaxPoints)
	case lines > MaxLines:
		return fmt.Errorf("it has %d lines or rings, over the limit of %d", lines, MaxLines)
	}
	return nil
}

// CheckZone returns an error if a rule cannot be made a Zone.
func CheckZone(rule fleet.ZoneRule) error {
	return cmp.Or(checkShape(rule), fleet.Within("dwell", rule.Dwell, 0, fleet.MaxDuration), fleet.CheckSpeedLimit(rule.SpeedLimit), checkHours(rule))
}

func checkHours(rule fleet.ZoneRule) error {
	_, err := fleet.LoadTimeZone(rule.TimeZone)
	switch {
	case err != nil || rule.Hours == "":
		return err
	case rule.TimeZone == "":
		return errors.New("hours need a time_zone, such as Europe/Berlin or UTC")
	}
	_, err = hours.Parse(rule.Hours)
	return err
}

func checkShape(rule fleet.ZoneRule) error {
	if len(rule.Polygons) == 0 {
		return cmp.Or(rule.Centre.Check(), fleet.Within("the radius", rule.Radius, MinRadius, MaxRadius))
	} else if rule.Radius != 0 {
		return errors.New("it has both polygons and a radius")
	} else if err := checkSize(rule.Points(), countRings(rule)); err != nil {
		return err
	}
	for i, rings := range rule.Polygons {
		if err := checkRings(rings, rule.Straight); err != nil {
			return fmt.Errorf("polygon %d: %w", i+1, err)
		}
	}
	arcs := ZoneAsArcs(rule)
	if arcs.Points() > MaxPoints+maxAdded+MaxLines { // a ring may gain a point that closes it
		return errors.New("it has too many edges of over 90°; simplify it")
	}
	for i, rings := range arcs.Polygons {
		if _, err := newPolygon(rings); err != nil {
			return fmt.Errorf("polygon %d: %w", i+1, err)
		}
	}
	return nil
}

func countRings(rule fleet.ZoneRule) (count int) {
	for _, rings := range rule.Polygons {
		count += len(rings)
	}
	return count
}

func checkRings(rings [][]fleet.Point, straight bool) error {
	for i, ring := range rings {
		if len(ring) < 3 {
			return fmt.Errorf("ring %d has %d points, and needs 3", i+1, len(ring))
		}
		for j, p := range ring {
			if err := p.Check(); err != nil {
				return fmt.Errorf("ring %d, point %d: %w", i+1, j+1, err)
			}
		}
	}
	if len(rings) == 0 {
		return errors.New("it has no rings")
	}
	if !straight {
		return nil
	}
	// The arcs that follow a ring with no area may have some between them.
	if enclosed, _ := straightArea(rings[0]); enclosed < 1 {
		return errNoArea
	}
	return nil
}
