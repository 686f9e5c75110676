package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// sheet is a table with a shape or a point on each row. A point is the centre of a zone, or a turn of a route.
type sheet struct {
	*document
	route  string // of the last turn
	routes []feature
	turns  map[string]sequence

	points    int     // in the rows so far
	latitudes float64 // of those, added up
}

func (d *document) readSheet(data []byte) error {
	rows, err := d.matcher.Open(d.name, bytes.NewReader(data), d.matcher.Accept(func(l *parts.Layout) error { return needPosition(l) }), &d.notes)
	if err != nil {
		return err
	}
	defer rows.Close()
	if time := timeOfPositions(rows.Layout); time != "" && len(d.matcher.List) == 0 {
		return fmt.Errorf("%s has vehicles' positions, and no lines or areas; to use its points, remove the column %q", d.name, time)
	}
	s := sheet{document: d, route: Stem(d.name), turns: map[string]sequence{}}
	for taken := 0; ; taken++ {
		row, err := rows.Next()
		f := feature{where: fmt.Sprint("line ", rows.Line())}
		switch _, isBad := errors.AsType[*table.RowError](err); {
		case errors.Is(err, io.EOF):
			return s.addRoutes()
		case (isBad || err == nil) && table.IsTotals(row.Cells) && (isBad || !s.isPlace(row)):
			d.note(totalsRow, f.where)
		case err != nil:
			return err
		case taken == maxFeatures:
			return fmt.Errorf("%s is over the limit of %d rows", d.name, maxFeatures)
		default:
			f.properties = properties{rows.Heading, make([]string, min(len(row.Cells), len(rows.Heading)))}
			for i := range f.values {
				f.values[i] = strings.Clone(row.Cells[i]) // a cell holds its neighbours in memory
			}
			if err := s.addRow(&f, row); err != nil {
				return &table.RowError{File: d.name, Line: rows.Line(), Err: err}
			}
		}
	}
}

// isPlace tells a place that is called Total from a row of totals, whose latitude is missing or is the sum of the others.
func (s *sheet) isPlace(row parts.Row) bool {
	at, err := parsePoint(row.Peek(latPart), row.Peek(lonPart))
	return isShape(row.Peek(shapePart)) || err == nil && (s.points < 2 || math.Abs(at.Lat-s.latitudes) > 0.01)
}

// timeOfPositions returns the name of the times, if a table is plainly of positions.
func timeOfPositions(places *parts.Layout) string {
	matcher, _ := featureSchema.NewMatcher(parts.Choices{}) // only choices can fail
	l, _ := matcher.Match(places.Names)
	if !l.Has(vehiclePart) || places.Has(radiusPart) || places.Has(sequencePart) || places.Has(namePart) && places.Place(namePart) != l.Place(vehiclePart) {
		return ""
	}
	return l.Name(timePart)
}

// locate gives a feature the shape or the point that is among its properties, if there is any.
func (d *document) locate(f *feature, row parts.Row) error {
	if isShape(row.Peek(shapePart)) {
		f.straight = true
		return jsonShapes{d, f}.addShape(row.Text(shapePart))
	}
	at, err := pointIn(row)
	if err == nil && at != (fleet.Point{}) {
		f.points = []fleet.Point{at}
	} else if errors.Is(err, errNoPosition) {
		return nil
	}
	return err
}

// addRow gives a route the properties of its first turn.
func (s *sheet) addRow(f *feature, row parts.Row) error {
	if err := s.locate(f, row); err != nil {
		return err
	} else if f.isEmpty() {
		s.note("passed over, having no position", f.where)
		return nil
	} else if len(f.points) == 1 {
		s.points, s.latitudes = s.points+1, s.latitudes+f.points[0].Lat
	}
	if s.want != forRoutes || len(f.points) != 1 {
		return s.add(*f)
	}
	s.route = cmp.Or(tidy(routeIn(row)), s.route) // a spreadsheet often names a group only on its first row
	number, err := table.Number(row.Text(sequencePart), func() byte { return markIn(row) })
	if row.Has(sequencePart) && err != nil {
		return fmt.Errorf("%s: %w", row.Name(sequencePart), err)
	}
	s.turns[s.route] = append(s.turns[s.route], step{number, f.points[0]})
	if len(s.turns[s.route]) > 1 {
		return s.spend(stepCost)
	}
	f.id, f.points, f.straight = s.route, nil, false
	s.routes = append(s.routes, *f)
	return s.spendOnFeature(f)
}

func (s *sheet) addRoutes() (err error) {
	for _, route := range s.routes {
		route.addLine(s.turns[route.id].line())
		err = cmp.Or(err, s.addPaid(route))
	}
	return err
}
