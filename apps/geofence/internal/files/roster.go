package files

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// Vehicle is a row of a spreadsheet of vehicles. A field is nil if the file has no column for it, and zero for a blank cell.
type Vehicle struct {
	Line       int
	ID         string
	Route      *string
	SpeedLimit *float64 // km/h
	Silence    *float64 // seconds
}

// ReadRoster gives take each row of a spreadsheet of vehicles.
func ReadRoster(source Source, take func(Vehicle) error) (Report, error) {
	matcher, err := rosterSchema.NewMatcher(source.Choices)
	if err != nil {
		return Report{}, err
	}
	data, err := source.unpacked()
	if err != nil {
		return Report{}, err
	}
	var notes parts.Notes
	rows, err := matcher.Open(source.name, bytes.NewReader(data), matcher.Accept(needVehicle), &notes)
	if err != nil {
		return Report{}, err
	}
	defer rows.Close()
	var sums table.Sums
	err = rows.EachRow(func(row parts.Row, misshapen error) error {
		switch where, id := fmt.Sprint("line ", rows.Line()), row.Peek(vehiclePart); {
		case table.IsTotals(row.Cells) && (misshapen != nil || onlyTotals.MatchString(id) || sums.Match(row.Cells)):
			notes.Add(totalsRow, where)
			return nil //nolint:nilerr // a row of totals may have any shape
		case misshapen != nil:
			return rows.At(misshapen)
		case table.IsTotals([]string{id}):
			notes.Add("taken as a vehicle, since it does not add up the rows above it", fmt.Sprintf("%s (%q)", where, id))
		case table.LooksRounded(id):
			notes.Add(roundedID, where)
		}
		sums.Add(row.Cells)
		vehicle, err := vehicleIn(row)
		if vehicle.Line = rows.Line(); err == nil {
			err = take(vehicle)
		}
		return rows.At(err)
	})
	return Report{matcher.Understood(nil), notes.Sentences(source.name)}, err
}

// onlyTotals matches what cannot be a vehicle's id in a row that begins as one of totals does.
var onlyTotals = regexp.MustCompile(`(?i)^$|^grand |^sub-?total|^average|:`)

// needVehicle does not take a title such as "Our vans", or a vehicle such as "bus-7", for the heading.
func needVehicle(l *parts.Layout) error {
	name := l.Name(vehiclePart)
	isTitle := l.IsQualified(vehiclePart) && strings.TrimSpace(strings.Join(l.Names, "")) == name
	if isTitle || strings.ContainsAny(name, "0123456789") && !l.IsChosen(vehiclePart) && !l.Has(routePart) {
		return &table.Lack{Count: 1, Message: fmt.Sprintf("%.60q may be a title or a vehicle, and no heading; give --column vehicle=NAME, with a column's name or its number", name)}
	}
	return l.Need(vehiclePart)
}

func vehicleIn(row parts.Row) (v Vehicle, err error) {
	v.ID = table.ID(row.Text(vehiclePart))
	if row.Has(routePart) || row.Has(routeNamePart) {
		v.Route = new(routeIn(row))
	}
	var limitErr, silenceErr error
	v.SpeedLimit, limitErr = optionalMeasure(row, limitPart)
	v.Silence, silenceErr = optionalMeasure(row, silencePart)
	return v, cmp.Or(table.CheckID(v.ID), limitErr, silenceErr)
}

func optionalMeasure(row parts.Row, part parts.Part) (*float64, error) {
	if !row.Has(part) {
		return nil, nil
	}
	value, _, err := row.Measure(part, unitFor(row, part), markIn)
	return &value, err
}
