package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/runtime/state"
)

// needPosition returns an error unless a layout has a latitude and a longitude, or a shape, and some other parts.
func needPosition(l *parts.Layout, others ...parts.Part) error {
	if l.Has(shapePart) && l.Has(latPart) == l.Has(lonPart) {
		return l.Need(others...)
	}
	return l.Need(append(others, latPart, lonPart)...)
}

// readTable reads CSV or a workbook.
func (p *positions) readTable(source io.Reader) error {
	rows, err := p.matcher.Open(p.name, source, p.matcher.Accept(func(l *parts.Layout) error {
		if l.Has(datePart) {
			return needPosition(l)
		}
		return needPosition(l, timePart)
	}), &p.notes)
	if err != nil {
		return err
	}
	defer rows.Close()
	p.zone = rows.Zone
	unnamed := ""
	if !rows.Has(vehiclePart) {
		unnamed = p.unnamed("")
		p.noteOneVehicle()
	}
	r := new(reading)
	return rows.EachRow(func(row parts.Row, misshapen error) error {
		*r = reading{vehicle: unnamed, at: place{line: rows.Line()}}
		switch {
		case (misshapen != nil || len(row.Peek(timePart))+len(row.Peek(datePart)) < shortestTime) && table.IsTotals(row.Cells):
			p.notes.Add(totalsRow, r.at.String())
		case misshapen != nil:
			p.skip(BadRow, r.at, misshapen)
		default:
			return p.addRow(row, r)
		}
		return nil
	})
}

func (p *positions) noteOneVehicle() {
	if p.options.Vehicle == "" {
		note := fmt.Sprintf("no column is understood as the vehicle, which %s changes, so all rows are one vehicle's", p.matcher.Flag(vehiclePart, "NAME"))
		p.notes.Add(note, fmt.Sprintf("%q", p.unnamed("")))
	}
}

const (
	totalsRow    = "passed over, being a row of totals"
	shortestTime = len("1710403500") // a row that has one is of a vehicle that happens to be called Total
)

// unknownToAIS is the knots that a ship reports when it has no speed to give.
var unknownToAIS = 102.3

var notValid = strings.Fields("0 false f no n v void invalid none nofix falsch faux falso")

// addRow takes the fix in a row of any format, or skips it. The reading has what the format itself tells.
func (p *positions) addRow(row parts.Row, r *reading) error {
	if err := p.fill(row, r); err != nil {
		return p.reject(r.at, err)
	}
	return p.date(r)
}

func (p *positions) fill(row parts.Row, r *reading) (err error) {
	vehicle, speedUnit := row.Text(vehiclePart), row.Text(speedUnitPart)
	if row.Has(speedPart) && row.Place(vehiclePart) == row.Place(speedPart)+1 && isUnit(parts.Speed, vehicle) && !row.IsChosen(vehiclePart) {
		return fmt.Errorf("%q is a unit, and no vehicle; give %s", vehicle, p.matcher.Flag(speedUnitPart, row.Name(vehiclePart)))
	}
	r.vehicle = table.ID(cmp.Or(vehicle, r.vehicle))
	if err := p.identify(r, routeIn(row)); err != nil {
		return err
	}
	if valid := row.Text(validPart); valid != "" && slices.Contains(notValid, table.Fold(table.ID(valid))) {
		return unusable{reason: NoFix}
	}
	if !r.located {
		r.fix.Position, err = pointIn(row)
	}
	if errors.Is(err, errNoPosition) {
		return unusable{reason: NoFix}
	} else if err != nil {
		return unusable{BadPosition, err}
	}
	if row.Has(timePart) && row.Peek(timePart) == "" { // a date alone is no time of a fix
		r.time = row.Text(timePart)
	} else if r.time, r.zone, err = timeParts.In(row, p.zone, &p.times); err != nil {
		return err
	}
	// Devices write -1, or a huge number, for an accuracy or a speed that they do not know.
	if metres, known := p.measure(row, accuracyPart, "", r); known {
		r.fix.Accuracy = float32(min(max(0, metres), math.MaxFloat32))
	}
	if kmh, known := p.measure(row, speedPart, speedUnit, r); known && kmh != unknownToAIS*parts.Knot {
		setSpeed(&r.fix, kmh)
	}
	return nil
}

func routeIn(row parts.Row) string {
	if row.Has(routePart) && !row.IsChosen(routeNamePart) {
		return table.ID(row.Text(routePart))
	}
	return table.ID(row.Text(routeNamePart))
}

// measure reads a cell that a fix can do without.
func (p *positions) measure(row parts.Row, part parts.Part, unit string, r *reading) (value float64, known bool) {
	if !row.Has(part) || slices.Contains(p.unitless, part) && strings.Trim(row.Peek(part), "0123456789.,-") == "" {
		return 0, false
	}
	value, known, err := row.Measure(part, unit, markIn)
	switch {
	case err == nil:
	case !errors.Is(err, parts.ErrNoUnit):
		p.notes.Add("a speed or an accuracy is not a number, and the row is used without it", r.at.String())
	case unit != "":
		p.notes.Add(fmt.Sprintf("a %s is not used, since its unit is not known", rules[part].Name), r.at.String())
	case !slices.Contains(p.unitless, part):
		p.unitless = append(p.unitless, part)
		p.notes.Add(fmt.Sprintf("the %s is not used, since %v", rules[part].Name, err), "")
	}
	return value, known
}

func setSpeed(fix *fleet.Fix, kmh float64) {
	if kmh >= 0 && kmh <= fleet.MaxSpeed {
		fix.Speed = state.Some(float32(kmh))
	}
}
