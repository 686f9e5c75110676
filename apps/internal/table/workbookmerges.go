package table

import (
	"encoding/xml"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

const maxMerges = 1_000_000 // of a workbook

// merge is a cell that reaches down over several rows, which are counted from 1 as its column is.
type merge struct {
	column, top, bottom int
	value               string
}

// mergeOf reads a range such as A2:B9. It reports false for one that is within a row.
func mergeOf(element xml.StartElement) (m merge, reachesDown bool) {
	for _, attribute := range element.Attr {
		if first, last, isRange := strings.Cut(attribute.Value, ":"); isRange && attribute.Name.Local == "ref" {
			m.column, m.top, _ = excelize.CellNameToCoordinates(first) // a bad name gives -1
			_, m.bottom, _ = excelize.CellNameToCoordinates(last)
		}
	}
	return m, m.top > 0 && m.bottom > m.top
}

// partOf returns the file name of a sheet's part, in lower case. The library's own list of merges would hold the whole sheet in memory.
func partOf(book *excelize.File, sheet string) string {
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		}
	}
	stored, _ := book.Pkg.Load("xl/_rels/workbook.xml.rels")
	text, _ := stored.([]byte)
	_ = xml.Unmarshal(text, &links) // the library has read it, to find the sheet
	for _, listed := range book.WorkBook.Sheets.Sheet {
		for _, link := range links.Relationship {
			if listed.Name == sheet && link.ID == listed.ID {
				return fileName(link.Target)
			}
		}
	}
	return ""
}

func fileName(part string) string {
	return strings.ToLower(part[strings.LastIndexAny(part, `/\`)+1:])
}

// merges gives each row the values of the merged cells that reach it from above.
type merges struct {
	row     int
	waiting []merge       // in order of their tops
	open    map[int]merge // by column
}

func newMerges(all []merge) merges {
	slices.SortFunc(all, func(a, b merge) int { return a.top - b.top })
	return merges{waiting: all, open: map[int]merge{}}
}

// fill is given every row in turn. One with no value of its own stays blank, since it is only the lower half of a tall row.
func (m *merges) fill(cells []string) []string {
	m.row++
	for ; len(m.waiting) > 0 && m.waiting[0].top <= m.row; m.waiting = m.waiting[1:] {
		if next := m.waiting[0]; next.column <= len(cells) {
			next.value = cells[next.column-1]
			m.open[next.column] = next
		}
	}
	if isBlank(cells) {
		return cells
	}
	for column, above := range m.open {
		if above.bottom < m.row {
			delete(m.open, column)
			continue
		}
		cells = append(cells, make([]string, max(0, column-len(cells)))...)
		cells[column-1] = above.value
	}
	return cells
}
