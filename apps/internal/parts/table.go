package parts

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/internal/timetext"
)

// Table is CSV or a workbook's sheet, with its heading laid out.
type Table struct {
	*table.Reader
	*Layout
	Zone string // that a title states
}

var (
	titleOfTimes = regexp.MustCompile(`(?i)\btime ?zone\b|\btz\b|\btimes\b`)
	datum        = regexp.MustCompile(`^\W*\d[^\pL]*(?:[TZ][^\pL]*)*$`)
)

// IsData reports whether a row has a number or a time, which a heading has not.
func IsData(row []string) bool { return slices.ContainsFunc(row, datum.MatchString) }

// Numbered returns names for the columns of a file that has no heading.
func Numbered(count int) (names []string) {
	for i := range count {
		names = append(names, strconv.Itoa(i+1))
	}
	return names
}

// Accept takes the row whose layout has what is needed. If that is by numbers alone, the row may be the first of the data.
func (m *Matcher) Accept(need func(*Layout) error) table.Accept {
	return func(row []string) ([]string, error) {
		if len(m.chosen) > 0 && (IsData(row) || !slices.ContainsFunc(row, hasNoDigit)) {
			if layout, err := m.Match(Numbered(len(row))); err == nil && need(layout) == nil {
				return layout.Names, nil
			}
		}
		layout, err := m.Match(row)
		if err != nil {
			return nil, err
		}
		return layout.Names, need(layout)
	}
}

func hasNoDigit(cell string) bool { return !strings.ContainsAny(cell, "0123456789") }

// Open finds a table's heading. The caller must close the Table.
func (m *Matcher) Open(name string, source io.Reader, accept table.Accept, notes *Notes) (*Table, error) {
	rows, err := table.NewReader(name, source, m.sheet, accept)
	if err != nil {
		return nil, err
	}
	t := &Table{Reader: rows}
	if t.Layout, err = m.Match(rows.Heading); err != nil {
		rows.Close()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	m.table = rows
	for _, p := range m.schema.parts {
		rows.Needs = max(rows.Needs, t.Place(p)+1)
	}
	if i := slices.IndexFunc(rows.Titles, titleOfTimes.MatchString); i >= 0 {
		t.Zone, _ = timetext.CutZone(strings.ReplaceAll(rows.Titles[i], `"`, ""))
	}
	if len(rows.Unread) > 0 {
		notes.Add(fmt.Sprintf("only the sheet %.60q is read, which --column %s%s=NAME changes; the others are", rows.Sheet, m.Prefix, sheet), quote(rows.Unread))
	}
	return t, nil
}

// EachRow gives take each row, with what is wrong with it if it does not fit the heading.
func (t *Table) EachRow(take func(row Row, misshapen error) error) error {
	for {
		cells, err := t.Next()
		row := Row{t.Layout, cells}
		bad, isBad := errors.AsType[*table.RowError](err)
		switch {
		case err == nil:
			if row, err = t.Row(cells); err != nil {
				return t.At(err)
			}
			err = take(row, nil)
		case isBad:
			err = take(row, bad.Err)
		case errors.Is(err, io.EOF):
			return nil
		}
		if err != nil {
			return err
		}
	}
}
