package bars

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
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
		if isTickers(row, "") && row[0] != "" {
			s.tickers = unmerged(row, 0)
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
	if err != nil {
		return source{}, err
	}
	// Semicolons separate cells just where the comma is the decimal mark.
	return source{next: s.next, close: s.rows.Close, expectsPoints: s.rows.Separator() != ';'}, nil
}

// isTickers reports whether a row is a heading of symbols, whose first cell is a label or is the other heading's.
func isTickers(row []string, otherFirst string) bool {
	if len(row) < 2 || isNoTicker(row[1]) {
		return false
	} else if label := table.Fold(row[0]); label == "ticker" || label == "symbols" {
		return true
	}
	isOther := func(cell string) bool { return cell != "" && isNoTicker(cell) }
	return (row[0] == "" || row[0] == otherFirst) && !parts.IsData(row[1:2]) && !slices.ContainsFunc(row[1:], isOther)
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

// takeSecondHeading reports whether the first row is one. Of the two, one has symbols and the other their fields.
func (s *tableSource) takeSecondHeading(row []string) bool {
	switch heading := s.rows.Heading; {
	case s.tickers != nil || len(row) < 2 || s.guessed:
		return false
	case isTickers(row, heading[0]) || row[0] == "Ticker":
		s.rows.Heading, s.tickers = unmerged(heading, len(row)), unmerged(row, len(heading))
	case !isNoTicker(heading[len(heading)-1]) || len(heading) > 1 && !isNoTicker(heading[1]):
		if parts.IsData(row) || !slices.ContainsFunc(row[1:], fieldName.MatchString) {
			return false
		}
		s.rows.Heading, s.tickers = unmerged(row, len(heading)), unmerged(heading, len(row))
	default:
		return false
	}
	return true
}

var fieldName = regexp.MustCompile(`(?i)` + fieldPattern + `|last|price`)

// unmerged repeats each cell, but the first, across the blanks after it, to at least some width.
func unmerged(row []string, width int) []string {
	row = slices.Concat(row, make([]string, max(0, width-len(row))))
	for i := 2; i < len(row); i++ {
		row[i] = cmp.Or(strings.TrimSpace(row[i]), row[i-1])
	}
	return row
}

func (s *tableSource) next(into *line) error {
	cells, err := s.rows.Next()
	if !s.started && s.takeSecondHeading(cells) {
		cells, err = s.rows.Next()
	}
	s.started = true
	*into = line{
		Record: parts.Record{Names: s.rows.Heading, Cells: cells}, about: about{zone: s.rows.Zone, guessed: s.guessed},
		tickers: s.tickers, place: s.rows.Line(), offset: s.rows.Offset(),
	}
	if bad, isBad := errors.AsType[*table.RowError](err); isBad {
		into.misshapen = bad.Err
		return nil
	}
	return err
}
