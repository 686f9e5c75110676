package bars

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/content"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// line is a row of a table, or a record of JSON.
type line struct {
	parts.Record
	about
	tickers   []string // the symbol of each column, if a second heading gives them
	place     int
	offset    int   // how many bytes of text have been read with it
	misshapen error // if it does not fit the names
}

// about is what a file says of some of its lines, outside their cells.
type about struct {
	symbol, zone string
	guessed      bool // the names are
}

// row is the text of one bar.
type row struct {
	cells     [partCount]string
	zone      string
	hasSymbol bool
	guessed   bool
	place     int

	misshapen error
	whole     []string // all its cells, if it is misshapen and they are known
}

// source gives a file's lines. After io.EOF it gives that again.
type source struct {
	next  func(into *line) error
	close func()
	// expectsPoints says that, with no other sign, 1.234 is not a thousand and more.
	expectsPoints bool
}

var jsonStart = regexp.MustCompile(`^\s*(\{\s*("|}|$)|\[\s*([\[\]{]|$))`)

// open looks only at what the first read gives, so that a pipe's rows are read as they come.
func (r *Reader) open(file io.Reader) (source, error) {
	const longestMagic = 4
	buffered, err := content.Gunzip(r.Name, file)
	if err != nil {
		return source{}, err
	}
	_, _ = buffered.Peek(longestMagic)
	head, _ := buffered.Peek(buffered.Buffered())
	switch text := content.Head(head); {
	case content.IsZip(head), content.IsOldWorkbook(head):
	case bytes.IndexByte(text[:min(len(text), 100)], 0) >= 0:
		return source{}, errors.New(r.Name + " is not text, or is UTF-16 with no byte-order mark; save it as UTF-8")
	case jsonStart.Match(text):
		r.JSON = true
		return r.openJSON(&content.NaNs{From: content.AsUTF8(buffered)})
	}
	return r.openTable(buffered)
}

// nextRow gives the next bar of the present line, or else of the next.
func (r *Reader) nextRow(into *row) (err error) {
	l := &r.line
	if len(r.pending) == 0 {
		if err := r.lines.next(l); err != nil {
			return err
		}
		if l.misshapen == nil && (r.spread.symbols == nil || r.JSON && !slices.Equal(l.Names, r.spread.names)) {
			r.spread, err = r.spreadOf(l.Names, l.tickers)
		}
		if err != nil && r.JSON && errors.As(err, new(*table.Lack)) {
			r.spread, l.misshapen = spread{}, err
		} else if err != nil {
			return fmt.Errorf("%s: %w", r.At(l.place), err)
		}
		if l.misshapen != nil {
			*into = row{place: l.place, misshapen: l.misshapen, whole: slices.Clone(l.Cells)}
			return nil //nolint:nilerr // the row carries it, and may be passed over
		}
		r.pending = r.spread.symbols
	}
	own, cells := &r.pending[0], l.Cells
	r.pending = r.pending[1:]
	if own.places != nil {
		r.picked = pick(r.picked[:0], cells, own.places)
		cells = r.picked
	}
	laid, err := own.layout.Row(cells)
	if !r.checked {
		r.checked, err = true, cmp.Or(err, r.matcher.CheckChoices())
	}
	if err == nil {
		err = r.fill(into, laid, cmp.Or(own.symbol, l.symbol))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.At(l.place), err)
	}
	return nil
}

func (r *Reader) fill(into *row, from parts.Row, symbol string) (err error) {
	*into = row{place: r.line.place, guessed: r.line.guessed}
	if into.guessed {
		r.notes.Add("it has no heading, so its columns are taken to be in the usual order, which --column PART=NUMBER changes", "")
	}
	if into.cells[datePart], into.zone, err = timeParts.In(from, r.line.zone, &r.dates.times); err != nil {
		return err
	}
	for part := closePart; part < partCount; part++ {
		into.cells[part] = from.Text(part)
	}
	if named := from.Peek(symbolPart); from.Has(symbolPart) && !isVendorsID(from, named) {
		symbol, into.hasSymbol = from.Text(symbolPart), true
	}
	into.cells[symbolPart], into.hasSymbol = symbol, into.hasSymbol || symbol != ""
	if !into.hasSymbol {
		return r.watchCodes(from)
	}
	return nil
}

// isVendorsID reports whether what would be the symbol is a number in a column that is only called "name".
func isVendorsID(from parts.Row, cell string) bool {
	return cell != "" && cell[0] <= '9' && strings.Trim(cell, digits) == "" && strings.EqualFold(from.Name(symbolPart), "name") && !from.IsChosen(symbolPart)
}
