package files

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/encoding/wkt"
	"github.com/tidwall/gjson"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

var (
	wktStart = regexp.MustCompile(`(?i)^(?:SRID=(\d+);)? *((?:MULTI)?(?:POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION) *(?:Z?M? *\(|EMPTY)`)
	// Traccar adds a circle to WKT, and puts the latitude first in every shape.
	wktCircle = regexp.MustCompile(`CIRCLE ?\( *([-\d.eE]+) +([-\d.eE]+) *, *([\d.eE]+) *\)`)
	// The library reads two dimensions, with single spaces.
	wktDimensions = regexp.MustCompile(`([NTG]) *Z?M? *\(`)
	wktPosition   = regexp.MustCompile(`\s*([^\s(),]+)\s+([^\s(),]+)[^(),]*([,)])`)
	wktBarePoint  = regexp.MustCompile(`\(?([^(), ]+ [^(), ]+)\)?`)
)

// isShape reports whether a cell has a geometry, in WKT or GeoJSON.
func isShape(cell string) bool {
	return wktStart.MatchString(cell) || strings.HasPrefix(cell, "CIRCLE") && wktCircle.MatchString(cell) || strings.HasPrefix(cell, "{") && json.Valid([]byte(cell))
}

// addShape reads a cell that has passed isShape.
func (s jsonShapes) addShape(cell string) error {
	start := wktStart.FindStringSubmatch(cell)
	if strings.HasPrefix(cell, "CIRCLE") {
		return s.addCircle(wktCircle.FindStringSubmatch(cell))
	} else if start == nil {
		return s.addMember(gjson.Parse(cell), 0)
	} else if err := checkCRS(start[1]); err != nil {
		return err
	} else if strings.Count(strings.ToUpper(cell), "COLLECTION") > 1 {
		return fmt.Errorf("%.40q has a collection inside another", cell)
	}
	text := strings.ToUpper(cell[strings.IndexByte(cell, ';')+1:])
	position := "$1 $2$3"
	if s.hasWKT = true; s.isTraccars {
		position = "$2 $1$3"
		s.note("the file has Traccar's circles, so its other shapes are taken to have the latitude first too", "")
	}
	text = wktPosition.ReplaceAllString(wktDimensions.ReplaceAllString(strings.TrimSpace(text), "$1("), position)
	if points, isMultiPoint := strings.CutPrefix(text, "MULTIPOINT("); isMultiPoint {
		text = "MULTIPOINT(" + wktBarePoint.ReplaceAllString(strings.TrimSuffix(points, ")"), "($1)") + ")"
	}
	geometry, err := wkt.Unmarshal(text)
	if err != nil {
		return fmt.Errorf("%.40q is not whole WKT; a spreadsheet cuts a cell at 32,767 characters: %w", cell, err)
	}
	members, isCollection := geometry.(orb.Collection)
	if !isCollection {
		members = orb.Collection{geometry}
	}
	for _, member := range members {
		coordinates, err := json.Marshal(member)
		if err != nil {
			return fmt.Errorf("%.40q has a coordinate that is not a number", cell)
		} else if err := s.addGeometry(&object{Type: strings.ToLower(member.GeoJSONType()), Coordinates: gjson.ParseBytes(coordinates)}, 0); err != nil {
			return err
		}
	}
	return nil
}

// addCircle takes the groups of wktCircle.
func (s jsonShapes) addCircle(circle []string) error {
	if s.hasWKT && !s.isTraccars { // a workbook cannot be searched for circles before it is read
		return errors.New("a circle shows that the shapes above it are Traccar's, with the latitude first; put it above them, or save the file as CSV")
	}
	s.isTraccars = true
	centre, badCentre := parsePoint(circle[1], circle[2])
	radius, badRadius := table.Decimal(circle[3])
	s.feature.points, s.feature.radius = []fleet.Point{centre}, radius
	return cmp.Or(badCentre, badRadius)
}
