package table

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/tandem-platform/tandem/apps/internal/content"
)

// isWorkbook reports whether a zip is an .xlsx file.
func isWorkbook(archive *zip.Reader) bool {
	return slices.ContainsFunc(archive.File, func(file *zip.File) bool { return strings.EqualFold(file.Name, "xl/workbook.xml") })
}

// workbook is an open .xlsx file.
type workbook struct {
	*excelize.File
	merges     map[string][]merge // by the file name of their sheet's part
	mergeCount int
}

func openWorkbook(name string, source io.Reader, sheet string, accept Accept) (*Reader, error) {
	book, err := loadWorkbook(name, source)
	if err != nil {
		return nil, err
	}
	sheets := book.GetSheetList()
	var refusal error
	for i, candidate := range sheets {
		if visible, _ := book.GetSheetVisible(candidate); sheet == "" && !visible || sheet != "" && !strings.EqualFold(candidate, sheet) {
			continue
		}
		r, err := readSheet(name, book, candidate, accept)
		if err == nil {
			r.Sheet, r.Unread = candidate, slices.Delete(sheets, i, i+1)
			return r, nil
		} else if refusal == nil || errors.Is(refusal, ErrEmpty) {
			refusal = err
		}
	}
	book.Close()
	return nil, cmp.Or(refusal, fmt.Errorf("%s has no sheet %.40q; it has %.200q", name, sheet, sheets))
}

func loadWorkbook(name string, source io.Reader) (*workbook, error) {
	data, err := content.ReadAll(name, source, maxWorkbookBytes)
	if err != nil {
		return nil, err
	} else if content.IsOldWorkbook(data) {
		return nil, fmt.Errorf("%s is an .xls workbook, or has a password; save it as plain .xlsx or CSV", name)
	}
	archive, err := content.OpenZip(name, data)
	if err != nil {
		return nil, err
	} else if !isWorkbook(archive) {
		return nil, fmt.Errorf("%s is a zip file, or a workbook of another kind than .xlsx; unzip it, or save it as .xlsx or CSV", name)
	}
	limit := min(maxUnpackedBytes, content.ExpansionLimit(len(data)))
	book := &workbook{merges: map[string][]merge{}}
	if err := book.checkParts(name, archive, limit); err != nil {
		return nil, err
	}
	book.File, err = excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: limit, UnzipXMLSizeLimit: maxPartBytes})
	if err != nil {
		return nil, fmt.Errorf("%s is a damaged workbook: %w", name, err)
	}
	showInFull(book.File)
	return book, nil
}

// sheetText gives a sheet as CSV, with a line for each row.
type sheetText struct {
	book   *workbook
	merges merges
	rows   *excelize.Rows
	epoch  time.Time
	width  int // of the widest row so far, since a row ends at its last value
	cells  int // so far, with the blanks
	lines  bytes.Buffer
	out    *csv.Writer
}

func readSheet(name string, book *workbook, sheet string, accept Accept) (*Reader, error) {
	rows, err := book.Rows(sheet)
	if err != nil {
		return nil, fmt.Errorf("%s is a damaged workbook: %w", name, err)
	}
	s := &sheetText{book: book, rows: rows, epoch: epochOf(book.File), merges: newMerges(book.merges[partOf(book.File, sheet)])}
	s.out = csv.NewWriter(&s.lines)
	r, err := findHeading(name, s, accept)
	if err != nil {
		rows.Close()
		return nil, err
	}
	r.workbook = s
	return r, nil
}

func (s *sheetText) Read(p []byte) (int, error) {
	if s.lines.Len() > 0 {
		return s.lines.Read(p)
	} else if !s.rows.Next() {
		return 0, cmp.Or(s.rows.Error(), io.EOF)
	}
	cells, err := s.rows.Columns()
	if err != nil {
		return 0, err
	}
	for i, cell := range cells {
		cells[i] = plainCell(cell, s.epoch)
	}
	cells = s.merges.fill(cells)
	s.width = max(s.width, len(cells))
	if len(cells) > 0 {
		cells = append(cells, make([]string, s.width-len(cells))...)
	}
	s.cells += len(cells)
	if s.cells > maxCells {
		return 0, fmt.Errorf("the sheet is over the limit of %d cells, counting the blanks in its rows", maxCells)
	}
	_ = s.out.Write(cells) // a Buffer cannot fail
	s.out.Flush()
	return s.lines.Read(p)
}

func (s *sheetText) Close() error { return errors.Join(s.rows.Close(), s.book.Close()) }
