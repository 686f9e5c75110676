package table

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	numberSpellings    = strings.NewReplacer(",", ".", "−", "-", "°", "")
	accountingNegative = regexp.MustCompile(`^(?:\(([\d.]+)\)|([\d.]+)-)$`)
)

// ID returns an identifier without the ".0" that data tools add to whole numbers.
func ID(cell string) string {
	if digits, found := strings.CutSuffix(cell, ".0"); found && digits != "" && strings.Trim(digits, "0123456789") == "" {
		return digits
	}
	return cell
}

// Decimal reads a number that is too small to have a thousands separator, so
// that a comma in it can only be a decimal comma.
func Decimal(cell string) (float64, error) {
	if v, err := strconv.ParseFloat(cell, 64); err == nil && !math.IsNaN(v) && !math.IsInf(v, 0) {
		return v, nil
	}
	text := numberSpellings.Replace(cell)
	if parts := accountingNegative.FindStringSubmatch(text); parts != nil {
		text = "-" + parts[1] + parts[2]
	}
	v, err := strconv.ParseFloat(text, 64)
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

// Fold drops a name's case and punctuation.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
