// Package table reads CSV and workbooks as spreadsheets save them: with any usual
// separator or byte-order mark, and with titles, blank rows and repeated headings.
package table

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/content"
)

const endOfFile = "\x1a" // as DOS programs mark it

// ErrEmpty is wrapped by the error for a file with nothing in it.
var ErrEmpty = errors.New("has no rows")

// RowError is a row that cannot be used. Reading can go on after it.
type RowError struct {
	File string
	Line int
	Err  error
}

func (e *RowError) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }
func (e *RowError) Unwrap() error { return e.Err }

// Reader reads the rows under a heading.
type Reader struct {
	Titles  []string // the lines above the heading
	Heading []string
	Needs   int // how many cells a row must have

	// Sheet is a workbook's that is being read, and Unread are its others.
	Sheet  string
	Unread []string

	text
	workbook io.Closer
}

// NewReader finds the heading row, in a workbook's named sheet or else in the first
// that has one. name is the file's, for messages. The caller must close the Reader.
func NewReader(name string, source io.Reader, sheet string, accept Accept) (*Reader, error) {
	buffered := bufio.NewReader(source)
	if head, _ := buffered.Peek(4); content.IsZip(head) || content.IsOldWorkbook(head) { // a failure comes again at the next read
		return openWorkbook(name, buffered, sheet, accept)
	}
	return findHeading(name, buffered, accept)
}

// Close deletes any temporary files of a workbook.
func (r *Reader) Close() {
	if r.workbook != nil {
		r.workbook.Close()
	}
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

// Offset returns how many bytes of text have been read, and so the most that the rows so far can hold in memory.
func (r *Reader) Offset() int { return r.offset }

// At puts the file and the last row's line before an error, unless that is nil.
func (r *Reader) At(err error) error {
	if err == nil {
		return nil
	}
	return &RowError{r.name, r.rowLine, err}
}

// Separator returns what the file has between cells.
func (r *Reader) Separator() rune { return r.separator }

// Next returns the next row, in a slice that it reuses. It returns io.EOF at the
// end, and a *RowError for a bad row, with the row's cells if they are known.
func (r *Reader) Next() (_ []string, err error) {
	for {
		if r.row, err = r.nextRow(); err != nil {
			return nil, err
		} else if isBlank(r.row) || slices.Equal(r.row, r.Heading) {
			continue
		} else if len(r.row) < r.Needs || len(r.row) > len(r.Heading) && !isBlank(r.row[len(r.Heading):]) {
			err = r.At(fmt.Errorf("the row has %d cells, and the heading %d", len(r.row), len(r.Heading)))
		}
		return r.row, err
	}
}
