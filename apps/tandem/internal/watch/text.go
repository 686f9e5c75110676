package watch

import (
	"strings"
	"unicode/utf8"

	"github.com/tandem-platform/tandem/internal/printable"
)

// style is the parameters of a terminal's escape for it.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
	cyan   style = "36"
)

type span struct {
	text  string
	style style
}

func text(s string) span { return span{text: s} }

type line []span

// render cuts the line to a width. Nothing that a node has said can command the terminal.
func (l line) render(width int, colour bool) string {
	var out strings.Builder
	for _, s := range l {
		runes := []rune(printable.Escape(s.text))
		runes = runes[:min(len(runes), width)]
		if width -= len(runes); colour && s.style != plain && len(runes) > 0 {
			out.WriteString("\x1b[" + string(s.style) + "m" + string(runes) + "\x1b[0m")
		} else {
			out.WriteString(string(runes))
		}
	}
	return strings.TrimRight(out.String(), " ")
}

func widthOf(text string) int { return utf8.RuneCountInString(printable.Escape(text)) }

// tabulate lines up rows, the first few columns to the left and the rest to the right.
func tabulate(leftColumns int, rows ...line) []line {
	const gap = 2
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], widthOf(cell.text))
		}
	}
	lines := make([]line, len(rows))
	for r, row := range rows {
		for i, cell := range row {
			before, after := widths[i]-widthOf(cell.text), 0
			if i < leftColumns {
				before, after = after, before
			}
			lines[r] = append(lines[r], text(strings.Repeat(" ", before)), cell, text(strings.Repeat(" ", after+gap)))
		}
	}
	return lines
}

func headings(names ...string) (row line) {
	for _, name := range names {
		row = append(row, span{name, faint})
	}
	return row
}

// wrap breaks a remark about a node between words.
func wrap(node span, remark string, width int) []line {
	lines, used := []line{{node}}, widthOf(node.text)
	for word := range strings.FieldsSeq(remark) {
		length := 1 + widthOf(word)
		if used += length; used > width {
			lines, used = append(lines, line{text(" ")}), 1+length
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], text(" "+word))
	}
	return lines
}

// paragraphs joins those that are not empty, with blank lines.
func paragraphs(all ...[]line) (lines []line) {
	for _, paragraph := range all {
		if len(lines) > 0 && len(paragraph) > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, paragraph...)
	}
	return lines
}
