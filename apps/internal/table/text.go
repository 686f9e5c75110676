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

// Keep returns copies of some cells. Those that a Reader gives share a block of many rows, which any one of them would hold in memory.
func Keep(cells ...string) []string {
	kept := make([]string, len(cells))
	for i, cell := range cells {
		kept[i] = strings.Clone(cell)
	}
	return kept
}

// text splits CSV into rows and cells.
type text struct {
	name      string
	blocks    *bufio.Scanner // of whole lines, since one string for many is quicker than one for each
	block     string         // the lines that are left of the last, with LF between them
	isUTF8    bool           // the whole block is
	ahead     []string       // lines read too far
	line      int            // the last line taken
	rowLine   int
	offset    int // bytes of the blocks so far
	separator rune
	row       []string // the last, whose memory is reused
	parser    *bufio.Reader
}

func newText(name string, source io.Reader) text {
	blocks := bufio.NewScanner(content.AsUTF8(source))
	blocks.Buffer(make([]byte, bufferBytes), maxLineBytes)
	blocks.Split(splitBlocks)
	return text{name: name, blocks: blocks, parser: bufio.NewReader(nil)}
}

// splitBlocks takes every whole line. A line ends at LF, CRLF or a lone CR, and a CR at the very end may yet be followed by LF.
func splitBlocks(data []byte, atEOF bool) (advance int, block []byte, _ error) {
	if advance = bytes.LastIndexAny(bytes.TrimSuffix(data, []byte("\r")), "\r\n") + 1; atEOF {
		advance = len(data)
	}
	if advance == 0 {
		return 0, nil, nil
	}
	return advance, data[:advance], nil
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
	case r.block != "" || r.nextBlock():
		if line, r.block, _ = strings.Cut(r.block, "\n"); !r.isUTF8 && !utf8.ValidString(line) { // Excel's plain CSV, in the West
			line, _ = charmap.Windows1252.NewDecoder().String(line)
		}
	case errors.Is(r.blocks.Err(), bufio.ErrTooLong):
		return "", fmt.Errorf("%s:%d: the line is over the limit of %d MiB", r.name, r.line+1, maxLineBytes>>20)
	case r.blocks.Err() != nil:
		return "", fmt.Errorf("%s: %w", r.name, r.blocks.Err())
	default:
		return "", io.EOF
	}
	r.line++
	return line, nil
}

func (r *text) nextBlock() bool {
	if !r.blocks.Scan() {
		return false
	}
	r.block = strings.ReplaceAll(strings.ReplaceAll(r.blocks.Text(), "\r\n", "\n"), "\r", "\n")
	r.isUTF8 = utf8.ValidString(r.block)
	r.offset += len(r.block)
	return true
}

// split reports false if a quoted cell does not end properly.
func (r *text) split(text string) ([]string, bool) {
	if !strings.Contains(text, `"`) {
		row := r.row[:0]
		for end := strings.IndexByte(text, byte(r.separator)); end >= 0; end = strings.IndexByte(text, byte(r.separator)) {
			row, text = append(row, text[:end]), text[end+1:]
		}
		return append(row, text), true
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
