package files

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// gpxPositions streams the points of tracks.
type gpxPositions struct {
	xmlWalker
	positions *positions
	byOsmAnd  bool
	prefixes  map[string]bool // of the namespaces that match metresPerSecond
	vehicle   string
	point     reading
	own       properties // of the point

	// The time of a waypoint, or of a route's point, is most often when it was
	// drawn. But some loggers write nothing else, so these wait to see if a track follows.
	marks   []reading
	tracked bool
}

func (p *positions) readGPX(source io.Reader) error {
	g := &gpxPositions{positions: p, vehicle: p.unnamed(""), prefixes: map[string]bool{}}
	err := g.walk(p.name, source, g)
	if errors.Is(err, errCutShort) && (g.tracked || g.marks != nil) { // as when a logger's battery dies
		p.notes.Add("the file is cut short, and is read as far as it goes", fmt.Sprint("line ", g.line()))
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
	for _, a := range element.Attr {
		if (a.Name.Space == "xmlns" || a.Name.Local == "xmlns") && len(g.prefixes) < maxAttributes {
			g.prefixes[clip(strings.TrimPrefix(a.Name.Local, "xmlns"))] = metresPerSecond.MatchString(a.Value)
		}
	}
	if name == "gpx" {
		g.byOsmAnd = strings.HasPrefix(strings.ToLower(attribute(element, "creator")), "osmand")
	} else if isGPXPoint(name) {
		g.point = reading{vehicle: g.vehicle, at: place{line: g.line()}}
		g.own.Names = append(g.own.Names[:0], "lat", "lon")
		g.own.Cells = append(g.own.Cells[:0], attribute(element, "lat"), attribute(element, "lon"))
	}
	return nil
}

func (g *gpxPositions) end(name, text string) error {
	switch {
	case isGPXPoint(name):
		return g.endPoint(name == "trkpt")
	case name == "trk":
		g.vehicle = g.positions.unnamed("")
	case name == "name" && g.parent() == "trk":
		g.vehicle = g.positions.unnamed(text)
	case len(g.own.Names) > maxProperties:
		return errProperties
	case text == "", !slices.ContainsFunc(g.path, isGPXPoint):
	case name == "speed" && (isGPXPoint(g.parent()) || g.byOsmAnd || g.prefixes[g.prefix] || metresPerSecond.MatchString(g.parent()+g.prefix)):
		g.own.set("speed (m/s)", text)
	case name == "hdop" && g.byOsmAnd: // which puts metres there
		g.own.set("accuracy (hdop, m)", text)
	default:
		g.own.set(g.spelling, text)
	}
	return nil
}

// metresPerSecond matches the extensions whose speed is known to be in that unit, as is GPX's own.
var metresPerSecond = regexp.MustCompile(`(?i)trackpointextension|osmand|opentracks`)

func (g *gpxPositions) endPoint(onTrack bool) error {
	p, point := g.positions, &g.point
	row, err := p.matcher.LayOut(g.own.Record)
	if err != nil {
		return err
	}
	if err := p.fill(row, point); err != nil {
		return p.reject(point.at, err)
	}
	switch {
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
