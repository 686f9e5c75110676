package bars

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tandem-platform/tandem/apps/internal/table"
)

type csvSource struct{ rows *table.Reader }

func newCSV(name string, content io.Reader) (source, error) {
	rows, err := table.NewReader(name, content, columns)
	if err != nil {
		return nil, err
	}
	closing, count := rows.Heading(closeColumn), 0
	for _, heading := range rows.Headings() {
		if table.Fold(heading) == table.Fold(closing) {
			count++
		}
	}
	if count > 1 {
		return nil, fmt.Errorf("%s has %d columns named %.40q; give each symbol its own rows, or its own file", name, count, closing)
	} else if rows.Heading(dateColumn) == closing {
		return nil, errors.New(name + ": the heading row needs a column named date or datetime or timestamp")
	}
	return csvSource{rows}, nil
}

func (c csvSource) next(into *row) error {
	cells, err := c.rows.Next()
	*into = row{place: c.rows.Line(), hasSymbol: c.rows.Has(symbolColumn)}
	for _, cell := range c.rows.Row() {
		into.bytes += len(cell) + 1
	}
	if err == nil {
		copy(into.cells[:], cells)
	} else if bad, isBad := errors.AsType[*table.RowError](err); isBad {
		into.misshapen, into.whole = bad.Err, slices.Clone(c.rows.Row())
		return nil
	}
	return err
}

// Semicolons separate cells just where the comma is the decimal mark.
func (c csvSource) expectsPoints() bool { return c.rows.Separator() != ';' }

func (csvSource) close() {}
