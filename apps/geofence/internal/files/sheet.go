package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"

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
	taken := 0
	err = rows.EachRow(func(row parts.Row, misshapen error) error {
		f := feature{where: fmt.Sprint("line ", rows.Line())}
		switch taken++; {
		case table.IsTotals(row.Cells) && (misshapen != nil || !s.isPlace(row)):
			d.note(totalsRow, f.where)
			return nil //nolint:nilerr // a row of totals may have any shape
		case misshapen != nil:
			return rows.At(misshapen)
		case taken > maxFeatures:
			return fmt.Errorf("%s is over the limit of %d rows", d.name, maxFeatures)
		}
		f.Record = parts.Record{Names: rows.Heading, Cells: table.Keep(row.Cells[:min(len(row.Cells), len(rows.Heading))]...)}
		return rows.At(s.addRow(&f, row))
	})
	for i := 0; i < len(s.routes) && err == nil; i++ {
		s.routes[i].addLine(s.turns[s.routes[i].id].line())
		err = s.addPaid(s.routes[i])
	}
	return err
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
