package bars

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// tableSource reads CSV or a workbook.
type tableSource struct {
	rows    *parts.Table
	tickers []string // yfinance's other heading, which may come first or second
	guessed bool     // the file has no heading
	started bool
}

func (r *Reader) openTable(content io.Reader) (_ source, err error) {
	s := new(tableSource)
	byNumbers := r.matcher.Accept(needBar)
	s.rows, err = r.matcher.Open(r.Name, content, func(row []string) ([]string, error) {
		if isTickers(row) && row[0] != "" {
			s.tickers = slices.Clone(row)
		}
		if heading := guessHeading(row); heading != nil && len(r.options.Columns.List) == 0 {
			s.guessed = true
			return heading, nil
		} else if heading, err := byNumbers(row); err == nil || parts.IsData(row[:min(len(row), 1)]) {
			return heading, err
		}
		_, err := r.spreadOf(row, nil)
		if lack, lacks := errors.AsType[*table.Lack](err); lacks && len(row) > 2 && strings.Contains(lack.Message, "close=") {
			lack.Message += fmt.Sprintf("; or --column 'close=%s' if each column is a symbol's", everyColumn)
		}
		return slices.Clone(row), err
	}, &r.notes)
	if s.guessed {
		r.notes.Add("it has no heading, so its columns are taken to be in the usual order, which --column PART=NUMBER changes", "")
	}
	return s, err
}

func isTickers(row []string) bool {
	return len(row) > 1 && slices.Contains([]string{"ticker", "symbols", ""}, table.Fold(row[0])) && !isNoTicker(row[1]) && (row[0] != "" || !parts.IsData(row[1:2]))
}

// guessHeading names the cells of a first row that has a date and perhaps a time, and then prices that fit the usual order.
func guessHeading(row []string) []string {
	for _, start := range []string{"date", "date time", "symbol date"} {
		names := strings.Fields(start + " open high low close volume")
		at := slices.Index(names, "open")
		if len(row) < at+4 || !parts.IsData(row[at-1:at]) || parts.IsData(row[:1]) != (names[0] == "date") {
			continue
		}
		var prices [4]float64
		var err error
		for i := 0; i < len(prices) && err == nil; i++ {
			prices[i], err = table.Decimal(strings.TrimSpace(row[at+i]))
		}
		if err == nil && prices[1] == slices.Max(prices[:]) && prices[2] == slices.Min(prices[:]) {
			return append(names[:min(len(names), len(row))], parts.Numbered(len(row))[min(len(names), len(row)):]...)
		}
	}
	return nil
}

func (s *tableSource) next(into *line) error {
	cells, err := s.rows.Reader.Next()
	isFirst := !s.started
	s.started = true
	if isFirst && s.tickers == nil && len(cells) > 1 && (isTickers(cells) || cells[0] == "Ticker") {
		s.tickers = slices.Clone(cells)
		cells, err = s.rows.Reader.Next()
	}
	*into = line{names: s.rows.Heading, cells: cells, tickers: s.tickers, zone: s.rows.Zone, place: s.rows.Line(), guessed: s.guessed}
	if bad, isBad := errors.AsType[*table.RowError](err); isBad {
		into.misshapen = bad.Err
		return nil
	}
	return err
}

// Semicolons separate cells just where the comma is the decimal mark.
func (s *tableSource) expectsPoints() bool { return s.rows.Separator() != ';' }

func (s *tableSource) close() { s.rows.Close() }
