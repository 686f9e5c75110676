// Package table reads CSV as spreadsheets save it: with any usual separator or
// byte-order mark, and with titles, blank rows and repeated headings.
package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxLineBytes = 1 << 20
	bufferBytes  = 64 << 10
	maxTitleRows = 50
	endOfFile    = "\x1a" // as DOS programs mark it
	// A quoted cell may hold line breaks, but a stray quote must not swallow the file.
	maxRowLines = 20
)

// ErrEmpty is wrapped by the error for a file with nothing in it.
var ErrEmpty = errors.New("has no rows")

// Column is a column that the caller wants.
type Column struct {
	Names    []string // in order of preference; case, spaces and punctuation do not count
	Optional bool
}

// Reader reads the wanted columns of each row.
type Reader struct {
	name      string
	lines     *bufio.Scanner
	ahead     []string // lines read too far
	line      int      // the last line taken
	rowLine   int
	separator rune
	heading   []string
	places    []int // of each wanted column, or -1
	lastPlace int
	row       []string // all the cells of the last row
	cells     []string
	parser    *bufio.Reader
}

// RowError is a row that cannot be used. Reading can go on after it.
type RowError struct {
	File string
	Line int
	Err  error
}

func (e *RowError) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }
func (e *RowError) Unwrap() error { return e.Err }

// NewReader finds the heading row. name is the file's, for messages.
func NewReader(name string, source io.Reader, columns []Column) (*Reader, error) {
	buffered := bufio.NewReader(source)
	if head, _ := buffered.Peek(4); IsWorkbook(head) { // a failure comes again at the next read
		return nil, fmt.Errorf("%s %w", name, ErrWorkbook)
	}
	r := &Reader{name: name, cells: make([]string, len(columns)), parser: bufio.NewReader(nil)}
	r.lines = bufio.NewScanner(transform.NewReader(buffered, xunicode.BOMOverride(transform.Nop)))
	r.lines.Buffer(make([]byte, bufferBytes), maxLineBytes)
	r.lines.Split(splitLines)
	closest := fmt.Errorf("%s %w", name, ErrEmpty)
	for fewest, widest := len(columns)+1, 0; r.line <= maxTitleRows; {
		line, err := r.nextLine()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for _, r.separator = range ",;\t|" {
			heading, _ := r.split(line)
			var missing []string
			r.heading = slices.Clone(heading)
			if r.places, missing = Place(r.heading, columns); len(missing) == 0 {
				r.lastPlace = slices.Max(r.places)
				return r, nil
			} else if width := countFilled(r.heading); width > 0 && (len(missing) < fewest || len(missing) == fewest && widest == 1 && width > 1) { // a title has one cell
				fewest, widest = len(missing), width
				closest = &RowError{name, r.line, fmt.Errorf("the heading row needs %s", strings.Join(missing, "; and "))}
			}
		}
	}
	return nil, closest
}

// splitLines ends a line at LF, CRLF or a lone CR.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	if advance == 0 {
		line = data[:max(len(data)-1, 0)] // a CR at the very end may yet be followed by LF
	}
	if end := bytes.IndexByte(line, '\r'); end >= 0 {
		return end + 1, data[:end], nil
	} else if advance == 0 {
		return 0, nil, nil
	}
	return advance, line, err
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(strings.TrimSpace(cell), endOfFile) != "" })
}

func countFilled(cells []string) (n int) {
	for i := range cells {
		if !isBlank(cells[i : i+1]) {
			n++
		}
	}
	return n
}

// Line returns where the last row began.
func (r *Reader) Line() int { return r.rowLine }

// Row returns every cell of the last row, even if it had too few or too many, in a slice that Next reuses.
func (r *Reader) Row() []string { return r.row }

// Separator returns what the file has between cells.
func (r *Reader) Separator() rune { return r.separator }

// Next returns the next row's wanted cells, trimmed, in a slice that it reuses.
// It returns a *RowError for a bad row, and io.EOF at the end.
func (r *Reader) Next() ([]string, error) {
	for {
		row, err := r.nextRow()
		if r.row = row; err != nil {
			return nil, err
		}
		if isBlank(row) || slices.Equal(row, r.heading) {
			continue
		}
		if len(row) <= r.lastPlace || len(row) > len(r.heading) && !isBlank(row[len(r.heading):]) {
			return nil, &RowError{r.name, r.rowLine, fmt.Errorf("the row has %d cells, and the heading %d", len(row), len(r.heading))}
		}
		for i, place := range r.places {
			if place >= 0 {
				r.cells[i] = strings.TrimSpace(row[place])
			}
		}
		return r.cells, nil
	}
}

func (r *Reader) nextRow() ([]string, error) {
	line, err := r.nextLine()
	if err != nil {
		return nil, err
	}
	r.rowLine = r.line
	row, closed := r.split(line)
	if closed {
		return row, nil
	}
	taken := []string{line}
	for bytes := len(line); !closed && len(taken) < maxRowLines && bytes < maxLineBytes; bytes += len(line) {
		if line, err = r.nextLine(); err != nil {
			break
		}
		taken = append(taken, line)
		row, closed = r.split(strings.Join(taken, "\n"))
	}
	if !closed {
		r.ahead, r.line = append(taken[1:], r.ahead...), r.rowLine
		return nil, &RowError{r.name, r.rowLine, errors.New("a quoted cell is not closed")}
	}
	return row, nil
}

func (r *Reader) nextLine() (line string, err error) {
	switch {
	case len(r.ahead) > 0:
		line, r.ahead = r.ahead[0], r.ahead[1:]
	case r.lines.Scan():
		if line = r.lines.Text(); !utf8.ValidString(line) { // Excel's plain CSV, in the West
			line, _ = charmap.Windows1252.NewDecoder().String(line)
		}
	case errors.Is(r.lines.Err(), bufio.ErrTooLong):
		return "", fmt.Errorf("%s:%d: the line is over the limit of %d MiB", r.name, r.line+1, maxLineBytes>>20)
	case r.lines.Err() != nil:
		return "", fmt.Errorf("%s: %w", r.name, r.lines.Err())
	default:
		return "", io.EOF
	}
	r.line++
	return line, nil
}

// split reports false if a quoted cell does not end properly.
func (r *Reader) split(text string) ([]string, bool) {
	if !strings.Contains(text, `"`) {
		row, start := r.row[:0], 0
		for i := range len(text) {
			if text[i] == byte(r.separator) {
				row, start = append(row, text[start:i]), i+1
			}
		}
		return append(row, text[start:]), true
	}
	for _, lazy := range []bool{false, true} {
		r.parser.Reset(strings.NewReader(text))
		parser := csv.NewReader(r.parser)
		parser.Comma, parser.LazyQuotes, parser.TrimLeadingSpace = r.separator, lazy, r.separator != '\t'
		if row, err := parser.Read(); !errors.Is(err, csv.ErrBareQuote) { // a quote inside a cell is just text
			return row, err == nil
		}
	}
	return nil, false
}
