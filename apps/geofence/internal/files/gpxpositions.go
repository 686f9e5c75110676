package files

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// gpxPositions streams the points of tracks.
type gpxPositions struct {
	xmlWalker
	positions *positions
	vehicle   fleet.VehicleID
	point     reading
	lat, lon  string
	noFix     bool

	// The time of a waypoint, or of a route's point, is most often when it was
	// drawn. But some loggers write nothing else, so these wait to see if a track follows.
	marks   []reading
	tracked bool
}

func (p *positions) readGPX(source io.Reader) error {
	g := &gpxPositions{positions: p, vehicle: p.unnamed("")}
	err := g.walk(p.name, source, g)
	if errors.Is(err, errCutShort) && (g.tracked || g.marks != nil) { // as when a logger's battery dies
		p.note("the file is cut short, and is read as far as it goes", fmt.Sprint("line ", g.line()))
	} else if err != nil {
		return err
	}
	if !g.tracked {
		return g.takeMarks()
	}
	for _, mark := range g.marks {
		p.skip(NotOnTrack, mark.at, nil)
	}
	return nil
}

func (g *gpxPositions) takeMarks() error {
	for i := range g.marks {
		if err := g.positions.date(&g.marks[i]); err != nil {
			return err
		}
	}
	g.marks = g.marks[:0]
	return nil
}

func isGPXPoint(name string) bool { return name == "trkpt" || name == "wpt" || name == "rtept" }

func (g *gpxPositions) start(name string, element xml.StartElement) error {
	if isGPXPoint(name) {
		g.point = reading{fix: fleet.Fix{Vehicle: g.vehicle}, at: place{line: g.line()}}
		g.lat, g.lon, g.noFix = attribute(element, "lat"), attribute(element, "lon"), false
	}
	return nil
}

func (g *gpxPositions) end(name, text string) error {
	switch ofPoint := isGPXPoint(g.parent()); {
	case isGPXPoint(name):
		return g.endPoint(name == "trkpt")
	case name == "trk":
		g.vehicle = g.positions.unnamed("")
	case name == "name" && g.parent() == "trk":
		g.vehicle = g.positions.unnamed(tidy(text))
	case name == "time" && ofPoint:
		g.point.time = text
	case name == "fix" && ofPoint:
		g.noFix = strings.EqualFold(text, "none")
	case name == "speed" && (ofPoint || g.parent() == "trackpointextension"): // other extensions differ on the unit
		if speed, err := table.Decimal(text); err == nil {
			setSpeed(&g.point.fix, speed*kmhPer["ms"])
		}
	case name == "accuracy" || name == "hacc":
		if metres, err := table.Decimal(text); err == nil {
			setAccuracy(&g.point.fix, metres)
		}
	}
	return nil
}

func (g *gpxPositions) endPoint(onTrack bool) error {
	switch p, point := g.positions, &g.point; {
	case g.noFix:
		p.skip(NoFix, point.at, nil)
	case !p.position(point, g.lat, g.lon):
	case onTrack || point.time == "":
		g.tracked = g.tracked || point.time != ""
		return p.date(point)
	case g.tracked:
		p.skip(NotOnTrack, point.at, nil)
	default:
		if g.marks = append(g.marks, *point); len(g.marks) == maxHeld { // nobody draws so many
			return g.takeMarks()
		}
	}
	return nil
}
