package commands

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
	"github.com/tandem-platform/tandem/internal/printable"
)

var errOutput = errors.New("printing")

// alertPrinter prints alerts as they come, a few at a time.
type alertPrinter struct {
	output
	format string
	count  int
	begun  bool
	widths []int // of a table's columns, which only grow
}

func newAlertPrinter(o output, format string) (*alertPrinter, error) {
	if format = strings.ToLower(format); format == "jsonl" || o.json && format == "table" {
		format = "json"
	}
	if format != "table" && format != "csv" && format != "json" {
		return nil, fmt.Errorf("--format: %q is not table, csv or json", format)
	}
	return &alertPrinter{output: o, format: format}, nil
}

func (p *alertPrinter) isTable() bool { return p.format == "table" }

func (p *alertPrinter) some(alerts []report.Alert) error {
	var text bytes.Buffer // writing to it cannot fail
	switch p.format {
	case "json":
		for i := range alerts {
			_ = json.NewEncoder(&text).Encode(&alerts[i])
		}
	case "csv":
		_ = csv.NewWriter(&text).WriteAll(p.rows(alerts, api.AlertHeader(), api.AlertRow))
	default:
		if len(alerts) > 0 {
			p.align(&text, p.rows(alerts, []string{"TIME", "VEHICLE", "EVENT", "PLACE", "POSITION", "SPEED", "NOTE"}, alertRow))
		}
	}
	p.count += len(alerts)
	if _, err := text.WriteTo(p.stdout); err != nil {
		return fmt.Errorf("%w: %w", errOutput, err)
	}
	return nil
}

func (p *alertPrinter) rows(alerts []report.Alert, header []string, row func(*report.Alert) []string) (rows [][]string) {
	if !p.begun {
		rows, p.begun, p.widths = append(rows, header), true, make([]int, len(header))
	}
	for i := range alerts {
		rows = append(rows, row(&alerts[i]))
	}
	return rows
}

func alertRow(a *report.Alert) []string {
	note := printable.Escape(a.Reason)
	if a.Late {
		note = "late"
	}
	// The longest event sets the width, so that the columns stay put as more come.
	return []string{clock(a.Time), printable.Escape(a.Vehicle), fmt.Sprintf("%-10s", printable.Escape(a.Event)), printable.Escape(a.Place), place(a.Lat, a.Lon), amount(a.Speed, "km/h"), note}
}

func (p *alertPrinter) align(to *bytes.Buffer, rows [][]string) {
	for _, row := range rows {
		for i, cell := range row {
			p.widths[i] = max(p.widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		var text string
		for i, cell := range row {
			text += fmt.Sprintf("%-*s  ", p.widths[i], cell)
		}
		fmt.Fprintln(to, strings.TrimRight(text, " "))
	}
}
