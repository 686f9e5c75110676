package table

import (
	"fmt"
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
	if !strings.Contains(id, "E+") || !scientific.MatchString(id) {
		return nil
	}
	return fmt.Errorf("the id %.40q was rounded by a spreadsheet, and has lost digits; export the file again, and open that column as text", id)
}

// LooksRounded reports whether an id ends in the zeros that a spreadsheet puts for the digits that it has lost.
func LooksRounded(id string) bool { return strings.HasSuffix(id, "0") && paddedID.MatchString(id) }

// IsTotals reports whether a row, which is not good as data, begins as one that sums up the others.
func IsTotals(row []string) bool {
	first := slices.IndexFunc(row, func(cell string) bool { return strings.TrimSpace(cell) != "" })
	return first >= 0 && totalsWord.MatchString(strings.TrimSpace(row[first]))
}
