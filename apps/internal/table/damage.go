package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

var (
	scientific = regexp.MustCompile(`^(\d)[.,](\d+)E\+(\d\d)$`)
	// A spreadsheet shows 6 digits of a long number, and keeps 15.
	paddedID   = regexp.MustCompile(`^\d{6}0{7,}$|^\d{15}0+$`)
	totalsWord = regexp.MustCompile(`(?i)^(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|average|count)\b\W*(?:\d+\W*\pL*\W*)?$`)
)

// CheckID refuses a long number, such as an IMEI, that a spreadsheet has rounded. Different ids would pass for one.
func CheckID(id string) error {
	if len(id) < len("1.2E+12") || id[len(id)-3] != '+' || !scientific.MatchString(id) {
		return nil
	}
	return fmt.Errorf("the id %.40q was rounded by a spreadsheet, and has lost digits; export the file again, and open that column as text", id)
}

// LooksRounded reports whether an id ends in the zeros that a spreadsheet puts for the digits that it has lost.
func LooksRounded(id string) bool {
	return len(id) > 12 && strings.HasSuffix(id, "0") && paddedID.MatchString(id)
}

// IsTotals reports whether a row, which is not good as data, begins as one that sums up the others.
func IsTotals(row []string) bool {
	first := slices.IndexFunc(row, func(cell string) bool { return strings.TrimSpace(cell) != "" })
	return first >= 0 && totalsWord.MatchString(strings.TrimSpace(row[first]))
}

// Sums adds up the rows of a table, to tell a row of totals from one that is only named like it.
type Sums struct {
	rows    float64
	columns []float64
}

// Add counts a row of data.
func (s *Sums) Add(row []string) {
	s.rows++
	s.columns = append(s.columns, make([]float64, max(0, len(row)-len(s.columns)))...)
	for i, cell := range row {
		if value, isNumber := numberIn(cell); isNumber {
			s.columns[i] += value
		}
	}
}

// Match reports whether some cell of a row has the count of the rows so far, or the sum of their cells in its column.
func (s *Sums) Match(row []string) bool {
	for i, cell := range row[:min(len(row), len(s.columns))] {
		if value, isNumber := numberIn(cell); isNumber && (value == s.rows || s.rows > 1 && value != 0 && math.Abs(value-s.columns[i]) < 0.5) {
			return true
		}
	}
	return false
}

// numberIn takes the number from such as "50 mph" or "Total: 3".
func numberIn(cell string) (_ float64, isNumber bool) {
	text := strings.TrimFunc(cell, func(r rune) bool { return r < '0' || r > '9' })
	if text == "" {
		return 0, false
	}
	value, err := Decimal(text)
	return value, err == nil
}
