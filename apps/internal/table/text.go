package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/tandem-platform/tandem/apps/internal/content"
)

const (
	maxLineBytes = 1 << 20
	bufferBytes  = 64 << 10
	// A quoted cell may hold line breaks, but a stray quote must not swallow the file.
	maxRowLines = 20
)

// text splits CSV into rows and cells.
type text struct {
	name      string
	lines     *bufio.Scanner
	ahead     []string // lines read too far
	line      int      // the last line taken
	rowLine   int
	separator rune
	row       []string // the last, whose memory is reused
	parser    *bufio.Reader
}

func newText(name string, source io.Reader) text {
	lines := bufio.NewScanner(content.AsUTF8(source))
	lines.Buffer(make([]byte, bufferBytes), maxLineBytes)
	lines.Split(splitLines)
	return text{name: name, lines: lines, parser: bufio.NewReader(nil)}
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

func (r *text) nextRow() ([]string, error) {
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

func (r *text) nextLine() (line string, err error) {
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
func (r *text) split(text string) ([]string, bool) {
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
