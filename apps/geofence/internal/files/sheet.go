package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

const (
	sheetLat = iota
	sheetLon
	sheetName
	sheetRoute
	sheetOrder
	sheetVehicle
	sheetTime
)

var sheetColumns = []table.Column{
	sheetLat:     columns[latColumn],
	sheetLon:     columns[lonColumn],
	sheetName:    optional("name zone depot site customer place location stop title label address"),
	sheetRoute:   columns[routeColumn],
	sheetOrder:   optional("sequence seq stop_sequence stop_order order point_order"),
	sheetVehicle: optional("vehicle_id vehicle device_id device"),
	sheetTime:    optional("timestamp time datetime"),
}

// sheet is CSV with a point on each row: the centre of a zone, or a turn of a route.
type sheet struct {
	*document
	rows  *table.Reader
	units map[int]string // of the columns that are measures
}

func (d *document) readSheet(data []byte) error {
	rows, err := table.NewReader(d.name, bytes.NewReader(data), sheetColumns)
	if err != nil {
		return fmt.Errorf("%w, or else the file must be GeoJSON, GPX, KML, KMZ or GTFS", err)
	}
	s := sheet{d, rows, unitsOf(rows.Headings())}
	switch {
	case rows.Has(sheetVehicle) && rows.Has(sheetTime):
		return fmt.Errorf("%s has vehicles' positions, and no lines or areas; to use its points, remove the column %q", d.name, rows.Heading(sheetTime))
	case d.want == forRoutes:
		return s.readRoutes()
	}
	return s.eachRow(func(cells []string, at fleet.Point) error {
		f := s.feature(cells)
		f.points = []fleet.Point{at}
		f.properties.set("name", cells[sheetName])
		return s.add(f)
	})
}

// readRoutes gives each route the properties of its first row.
func (s sheet) readRoutes() error {
	var routes []feature
	id := Stem(s.name)
	turns := map[string]sequence{}
	err := s.eachRow(func(cells []string, at fleet.Point) error {
		id = cmp.Or(tidy(cells[sheetRoute]), id) // a spreadsheet often names a group only on its first row
		if turns[id] == nil {
			routes = append(routes, s.feature(cells))
			routes[len(routes)-1].properties["routeid"] = id
			if err := s.spendOnFeature(&routes[len(routes)-1]); err != nil {
				return err
			}
		}
		number, err := table.Decimal(cells[sheetOrder])
		if s.rows.Has(sheetOrder) && err != nil {
			return fmt.Errorf("%s: %w", s.rows.Heading(sheetOrder), err)
		}
		turns[id] = append(turns[id], step{number, at})
		return s.spend(stepCost)
	})
	if err != nil {
		return err
	}
	for _, route := range routes {
		route.addLine(turns[route.properties["routeid"]].line())
		err = cmp.Or(err, s.addPaid(route))
	}
	return err
}

func (s sheet) eachRow(take func(cells []string, at fleet.Point) error) error {
	for taken := 0; ; taken++ {
		cells, err := s.rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		at, err := parsePoint(cells[sheetLat], cells[sheetLon])
		switch {
		case taken == maxFeatures:
			err = fmt.Errorf("the file is over the limit of %d rows", maxFeatures)
		case errors.Is(err, errNoPosition), err == nil && at == fleet.Point{}:
			s.note("passed over, having no position", fmt.Sprint("line ", s.rows.Line()))
			continue
		case err == nil:
			err = take(cells, at)
		}
		if err != nil {
			return &table.RowError{File: s.name, Line: s.rows.Line(), Err: err}
		}
	}
}

func unitsOf(headings []string) map[int]string {
	units := map[int]string{}
	for i, heading := range headings {
		for _, measure := range []string{"radius", "corridor", "dwell", "speedlimit"} {
			if strings.HasPrefix(table.Fold(heading), measure) {
				units[i] = table.Unit(heading)
			}
		}
	}
	return units
}

// feature returns the current row's, with no shape yet.
func (s sheet) feature(cells []string) feature {
	f := feature{where: fmt.Sprint("line ", s.rows.Line()), properties: properties{}}
	row := s.rows.Row()
	for i, heading := range s.rows.Headings()[:min(len(row), len(s.rows.Headings()))] {
		cell := strings.TrimSpace(row[i])
		if unit, isMeasure := s.units[i]; isMeasure {
			cell = table.WithUnit(plainNumber(cell, cells[sheetLat]+cells[sheetLon]), unit)
		}
		f.properties.set(heading, cell)
	}
	return f
}

// plainNumber settles whether 1,500 is one and a half by how the same row writes its degrees.
func plainNumber(cell, degrees string) string {
	switch {
	case strings.Contains(degrees, ",") && (strings.Contains(cell, ",") || thousands.MatchString(strings.ReplaceAll(cell, ".", ","))):
		return strings.NewReplacer(".", "", ",", ".").Replace(cell)
	case strings.Contains(degrees, ".") && thousands.MatchString(cell):
		return strings.ReplaceAll(cell, ",", "")
	}
	return cell
}
