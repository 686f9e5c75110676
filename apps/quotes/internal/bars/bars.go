// Package bars reads prices from CSV, workbooks and JSON, as data vendors export them and as spreadsheets save them again.
package bars

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/internal/timetext"
	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/runtime/state"
)

// Options settle what a file leaves open.
type Options struct {
	Symbol      market.Symbol // for a file that names none; of any other, the only one to read
	DateOrder   timetext.DateOrder
	DecimalMark byte           // a point or a comma; zero to learn it
	TimeZone    *time.Location // of times that name none; nil is UTC
	Columns     parts.Choices
	SkipBadRows bool
}

// Reader reads the bars of one file, in the file's order.
type Reader struct {
	File
	options     Options
	matcher     *parts.Matcher
	everyColumn bool // but the date is a symbol's
	checked     bool // the choices of columns have been
	notes       parts.Notes

	lines   source
	line    line
	spread  spread
	pending []symbolColumns // of the line, whose bars are yet to be read
	picked  []string

	ahead   []row // read in order to settle a doubt
	row     row
	dates   dates
	numbers numbers

	unnamed market.Symbol            // that of rows which name none, once it is known
	codes   []code                   // nil until the first bar that names no symbol
	symbols map[string]market.Symbol // by their cells, up to maxSymbols
	footer  error                    // what is wrong with a row that is harmless if no bar follows it
}

// File is for messages.
type File struct {
	Name string
	JSON bool
}

// At names a line of CSV, or a record of JSON.
func (f File) At(place int) string {
	if f.JSON {
		return fmt.Sprintf("%s: record %d", f.Name, place)
	}
	return fmt.Sprintf("%s:%d", f.Name, place)
}

// NewReader tells a file's format by its content. The caller must close the Reader.
func NewReader(name string, content io.Reader, options Options) (_ *Reader, err error) {
	r := &Reader{File: File{Name: name}, options: options, unnamed: options.Symbol, symbols: map[string]market.Symbol{}}
	r.dates.times = timetext.Column{Order: options.DateOrder, Zone: options.TimeZone, AllowDayNumbers: true, Earliest: earliestYear}
	r.numbers.Mark = options.DecimalMark
	choices := parts.Choices{List: slices.DeleteFunc(slices.Clone(options.Columns.List), func(c parts.Choice) bool { return c.Name == everyColumn })}
	r.everyColumn = len(choices.List) < len(options.Columns.List)
	if r.matcher, err = schema.NewMatcher(choices); err != nil {
		return nil, err
	} else if r.lines, err = r.open(content); err != nil {
		return nil, err
	}
	return r, nil
}

// earliestYear is for a count since 1970. A smaller one is more likely a row's number, or a mistyped date.
const earliestYear = 1971

// Close frees the Reader, but not its content.
func (r *Reader) Close() { r.lines.close() }

// Place returns the line or the record of the last bar.
func (r *Reader) Place() int { return r.row.place }

// Understood returns which column has played which part so far.
func (r *Reader) Understood() string {
	text := r.matcher.Understood(r.dates.times.Describe).String()
	if symbols := r.spread.symbols; len(symbols) > 1 {
		return fmt.Sprintf("each of %d symbols, from %q to %q, has its own columns; %s", len(symbols), symbols[0].symbol, symbols[len(symbols)-1].symbol, text)
	}
	return text
}

// Notes returns what else a user should know of how the file was read so far.
func (r *Reader) Notes() []string {
	if r.dates.times.Mixed() {
		r.notes.Add(timetext.MixedNote, "")
	}
	return r.notes.Sentences(r.Name)
}

// Next reads the next bar, or returns io.EOF.
func (r *Reader) Next(bar *market.Bar) error {
	for {
		if len(r.ahead) > 0 {
			r.row, r.ahead = r.ahead[0], r.ahead[1:]
		} else if err := r.nextRow(&r.row); err != nil {
			return err
		}
		err := r.parse(bar)
		for isDoubt(err) {
			if err := r.settle(err); err != nil {
				return err
			}
			err = r.parse(bar)
		}
		switch {
		case err == nil && r.footer != nil:
			return r.footer
		case err == nil && (r.options.Symbol.IsZero() || bar.Symbol == r.options.Symbol):
			bar.Time = r.dates.times.Follow(r.row.cells[symbolPart], bar.Time).UTC()
			return nil
		case err != nil:
			if err := r.passOver(err); err != nil {
				return err
			}
		}
	}
}

var errNoClose = errors.New("it has no closing price")

func (r *Reader) parse(bar *market.Bar) (err error) {
	cells := &r.row.cells
	if r.row.misshapen != nil {
		return r.row.misshapen
	} else if bar.Time, bar.Daily, err = r.dates.parse(cells[datePart], r.row.zone); err != nil {
		return err
	}
	var closing state.Optional[decimal.Decimal]
	for i, into := range [...]*state.Optional[decimal.Decimal]{&closing, &bar.AdjustedClose, &bar.Split, &bar.Open, &bar.High, &bar.Low, &bar.Volume} {
		part := closePart + parts.Part(i)
		cell := cells[part]
		if cell == "" {
			*into = state.Optional[decimal.Decimal]{}
			continue
		}
		if into == &bar.Split && strings.ContainsAny(cell, ":fF") {
			if into.Value, into.Present = parseRatio(cell); into.Present {
				continue
			}
		}
		if into.Value, into.Present, err = r.numbers.parse(cell); err != nil {
			return fmt.Errorf("%s: %w", rules[part].Name, err)
		}
	}
	if bar.Close = closing.Value; !closing.Present {
		return errNoClose
	} else if bar.Split.Value.Sign() < 0 {
		return errors.New("split_ratio: it is negative")
	} else if r.row.guessed && (bar.High.Value.Compare(bar.Close) < 0 || bar.Low.Value.Compare(bar.Close) > 0) {
		return errors.New("the close is not between the low and the high, so the columns may be in another order; give --column date=NUMBER --column close=NUMBER")
	}
	bar.Split.Present = !bar.Split.Value.IsZero() && bar.Split.Value != noSplit
	bar.Symbol, err = r.symbolOfRow()
	return err
}

var noSplit = decimal.New(1, 0)

const maxSymbols = 100_000

func (r *Reader) symbolOfRow() (market.Symbol, error) {
	if !r.row.hasSymbol {
		return r.symbolOfFile(), nil
	}
	text := r.row.cells[symbolPart]
	if symbol, known := r.symbols[text]; known {
		return symbol, nil
	}
	symbol, err := market.SymbolOf(norm.NFKC.String(table.ID(text))) // which makes full-width letters plain
	if err == nil && len(r.symbols) < maxSymbols {
		r.symbols[strings.Clone(text)] = symbol
	}
	return symbol, err
}

func (r *Reader) symbolOfFile() market.Symbol {
	if r.unnamed.IsZero() {
		var sure bool
		if r.unnamed, sure = symbolInName(r.Name); !sure {
			r.notes.Add(fmt.Sprintf("its symbol is taken to be %q, which --symbol changes", r.unnamed), "")
		}
	}
	return r.unnamed
}
