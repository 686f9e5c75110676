package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

var numberSpellings = strings.NewReplacer(",", ".", "−", "-", "°", "")

// Decimal reads a number that is too small to have a thousands separator, so
// that a comma in it can only be a decimal comma.
func Decimal(cell string) (float64, error) {
	v, err := strconv.ParseFloat(numberSpellings.Replace(cell), 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, fmt.Errorf("%.40q is not a number", cell)
	}
	return v, nil
}

// Text returns a cell that a spreadsheet will not run as a formula.
func Text(cell string) string {
	if _, err := strconv.ParseFloat(cell, 64); err != nil && strings.IndexAny(cell, "=+-@\t\r") == 0 {
		return "'" + cell
	}
	return cell
}
