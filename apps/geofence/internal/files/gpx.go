package files

import (
	"bytes"
	"encoding/xml"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// gpxShapes makes a feature of each waypoint, route and track.
type gpxShapes struct {
	xmlWalker
	document *document
	feature  *feature // nil between them
	run      []fleet.Point
}

func (d *document) readGPX(name string, data []byte) error {
	g := &gpxShapes{document: d}
	return g.walk(name, bytes.NewReader(data), g)
}

func (g *gpxShapes) start(name string, element xml.StartElement) error {
	if g.feature == nil && (name == "wpt" || name == "rte" || name == "trk") {
		g.feature = g.newFeature()
	}
	// Garmin's rpt are the turns of the road between two points of a route.
	if g.feature == nil || name != "wpt" && name != "rtept" && name != "trkpt" && name != "rpt" {
		return nil
	}
	p, err := parsePoint(attribute(element, "lat"), attribute(element, "lon"))
	if err != nil {
		return err
	}
	if name == "wpt" {
		g.feature.points = append(g.feature.points, p)
	} else if p != (fleet.Point{}) { // which a logger writes while it has no fix
		g.run = append(g.run, p)
	}
	return g.document.spendOnPoint(g.feature, false)
}

func (g *gpxShapes) end(name, text string) error {
	switch f := g.feature; {
	case f == nil:
	case len(f.Names) > maxProperties:
		return errProperties
	case name == "trkseg":
		f.addLine(g.run)
		g.run = nil
		return g.document.spend(lineCost)
	case name == "wpt", name == "rte", name == "trk":
		f.addLine(g.run)
		g.feature, g.run = nil, nil
		return g.document.add(*f)
	case text == "", g.within("trkpt"), g.within("rtept"), g.within("link"), name == "urlname":
	default:
		f.set(g.spelling, text)
	}
	return nil
}
