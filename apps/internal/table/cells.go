package table

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var (
	numberSpellings    = strings.NewReplacer(",", ".", "−", "-", "°", "")
	accountingNegative = regexp.MustCompile(`^(?:\(([\d.]+)\)|([\d.]+)-)$`)
)

// ID returns an identifier without the ".0" that data tools add to whole numbers, and with its accents composed.
func ID(cell string) string {
	if digits, found := strings.CutSuffix(cell, ".0"); found && digits != "" && strings.Trim(digits, "0123456789") == "" {
		return digits
	}
	return norm.NFC.String(cell)
}

// Decimal reads a number that is too small to have a thousands separator, so
// that a comma in it can only be a decimal comma.
func Decimal(cell string) (float64, error) {
	if v, isPlain := plainDecimal(cell); isPlain {
		return v, nil
	} else if v, err := strconv.ParseFloat(cell, 64); err == nil && !math.IsNaN(v) && !math.IsInf(v, 0) {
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

// plainDecimal reads such as -97.743061, which most cells of a file of fixes are, more quickly than
// strconv. Both operands of its division are exact, so the result is rounded as strconv rounds it.
func plainDecimal(cell string) (_ float64, isPlain bool) {
	const exactDigits = 15
	text, isNegative := strings.CutPrefix(cell, "-")
	if text == "" || len(text) > exactDigits {
		return 0, false
	}
	units, places := int64(0), 0
	for i := range len(text) {
		if digit := text[i] - '0'; digit <= 9 {
			units = 10*units + int64(digit)
		} else if text[i] != '.' || places > 0 || i == len(text)-1 {
			return 0, false
		} else {
			places = len(text) - 1 - i
		}
	}
	value := float64(units) / math.Pow10(places)
	if isNegative {
		value = -value
	}
	return value, true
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
