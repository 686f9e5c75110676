package commands

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/internal/printable"
)

// output is results on stdout, and remarks on stderr.
type output struct {
	stdout, stderr io.Writer
	json           bool
}

func (o output) remark(format string, args ...any) {
	fmt.Fprintln(o.stderr, printable.Escape(fmt.Sprintf(format, args...)))
}

// table aligns some rows. An empty cell is shown as a dash.
func (o output) table(rows ...[]string) error {
	buffer := bufio.NewWriter(o.stdout)
	columns := tabwriter.NewWriter(buffer, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(printable.Escape(cell), "-")
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	return cmp.Or(columns.Flush(), buffer.Flush())
}

// show prints a value on one line for scripts, or its rows for people.
func show[T any](o output, value T, rows ...[]string) error {
	if o.json {
		return json.NewEncoder(o.stdout).Encode(value)
	}
	return o.table(rows...)
}

func line(format string, args ...any) []string { return []string{fmt.Sprintf(format, args...)} }

// amount is empty for zero, which means none.
func amount[N float32 | float64](value *N, unit string) string {
	if value == nil || *value == 0 {
		return ""
	}
	return strings.TrimSpace(strconv.FormatFloat(float64(*value), 'f', -1, 32) + " " + unit)
}

func span(d *api.Duration) string {
	if d == nil || *d == 0 {
		return ""
	}
	return d.String()
}

func place(lat, lon float64) string { return fmt.Sprintf("%.5f,%.5f", lat, lon) }

func clock(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") }

func number[N uint16 | uint64](value *N) string {
	if value == nil {
		return ""
	}
	return strconv.FormatUint(uint64(*value), 10)
}

func orZero[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}

// ignoredCell is empty if no fix was ignored.
func ignoredCell(i api.Ignored) string {
	var parts []string
	for _, reason := range []struct {
		count uint64
		words string
	}{
		{i.Stale, "stale"}, {i.Future, "from the future"}, {i.Inaccurate, "inaccurate"},
		{i.NoPosition, "with no position"}, {i.Past, "from the distant past"}, {i.Unreadable, "unreadable"},
	} {
		if reason.count > 0 {
			parts = append(parts, fmt.Sprint(reason.count, " ", reason.words))
		}
	}
	return strings.Join(parts, ", ")
}
