package bars

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	rounding "github.com/govalues/decimal"

	"github.com/tandem-platform/tandem/model/decimal"
)

var (
	errEitherMark = errors.New("could have a decimal mark or a thousands separator")

	absent = []string{"", "null", "nan", "n/a", "na", "#n/a", "none", "nil", "-", "--", "—", "–", "."}

	// Its groups are an opening sign, a second one after the currency, the digits, an exponent, a multiple and a closing sign.
	numberPattern = regexp.MustCompile(`^([-+(]?) ?(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3})? ?([-(]?)([.,]?\d(?:[\d.,' ]*\d)?[.,]?)([eE][-+]?\d{1,2})? ?([kKMBT]?) ?(?:\p{Sc}|[A-Z]{3})?([-)]?)$`)
	spellings     = strings.NewReplacer("−", "-", "’", "'", "\u00a0", " ", "\u202f", " ", "\u2009", " ")
	separators    = strings.NewReplacer(".", "", ",", "", "'", "", " ", "")
	multiples     = map[string]string{"k": "e3", "K": "e3", "M": "e6", "B": "e9", "T": "e12"}

	// Groups are of three digits, or of two as in India.
	groupedPattern = regexp.MustCompile(`^[1-9]\d{0,2}(?:[.,' ]\d{2,3})*[.,' ]\d{3}$`)
)

// numbers reads those of one file, and learns its decimal mark.
type numbers struct {
	mark    byte
	doubted byte // the mark in the last number that could be read two ways
}

func (n *numbers) parse(cell string) (_ decimal.Decimal, present bool, _ error) {
	if value, isPlain := n.parsePlain(cell); isPlain {
		return value, true, nil
	} else if cell == "" || slices.Contains(absent, strings.ToLower(cell)) {
		return decimal.Decimal{}, false, nil
	}
	value, err := n.parseDressed(cell)
	if err != nil {
		return value, false, fmt.Errorf("%.40q %w", cell, err)
	}
	return value, true, nil
}

// parsePlain takes digits with at most the file's own mark among them.
func (n *numbers) parsePlain(cell string) (_ decimal.Decimal, isPlain bool) {
	const maxDigits = 18 // in an int64
	units, places := int64(0), 0
	for i := range len(cell) {
		if c := cell[i]; c-'0' <= 9 {
			units = 10*units + int64(c-'0')
		} else if c != n.mark || c == 0 || places > 0 || i == len(cell)-1 {
			return decimal.Decimal{}, false
		} else {
			places = len(cell) - i - 1
		}
	}
	if cell == "" || len(cell) > maxDigits {
		return decimal.Decimal{}, false
	}
	return decimal.New(units, places), true
}

var errNotNumber = errors.New("is not a number")

func (n *numbers) parseDressed(cell string) (none decimal.Decimal, _ error) {
	parts := numberPattern.FindStringSubmatch(spellings.Replace(cell))
	if parts == nil || parts[4] != "" && parts[5] != "" {
		return none, errNotNumber
	}
	text, err := n.withPoint(parts[3])
	if err != nil {
		return none, err
	}
	switch parts[1] + parts[2] + parts[6] {
	case "-", "()":
		text = "-" + text
	case "", "+":
	default:
		return none, errNotNumber
	}
	// A float that was printed in full may have more places than a Decimal, and only those are rounded.
	value, err := rounding.Parse(text + parts[4] + multiples[parts[5]])
	if err != nil {
		return none, fmt.Errorf("has over %d digits", decimal.MaxDigits)
	}
	return decimal.Parse(value.String())
}

// withPoint drops thousands separators, and makes any decimal mark a point.
func (n *numbers) withPoint(text string) (string, error) {
	whole, fraction := text, ""
	if last := strings.LastIndexAny(text, ".,"); last >= 0 {
		mark, err := n.markOf(text, last)
		if err != nil {
			return "", err
		} else if text[last] == mark {
			whole, fraction = text[:last], text[last+1:]
		}
		if strings.IndexByte(whole, mark) >= 0 {
			return "", errNotNumber
		}
	}
	if strings.Trim(fraction, digits) != "" || strings.ContainsAny(whole, ".,' ") && !groupedPattern.MatchString(whole) {
		return "", errNotNumber
	}
	return "0" + separators.Replace(whole) + "." + fraction, nil
}

// markOf returns the decimal mark of a number, given its last point or comma.
func (n *numbers) markOf(text string, last int) (byte, error) {
	mark := text[last]
	switch before := text[:last]; {
	case strings.IndexByte(before, mark) >= 0:
		if mark = '.' + ',' - mark; !groupedPattern.MatchString(text) { // only separators come twice
			return 0, errNotNumber
		}
	case strings.ContainsAny(before, ".,' "), !groupedPattern.MatchString(text):
	case n.mark == 0:
		n.doubted = mark
		return 0, errEitherMark
	default:
		return n.mark, nil
	}
	if n.mark != 0 && n.mark != mark {
		return 0, fmt.Errorf("does not fit a file whose decimal mark is %q", n.mark)
	}
	n.mark = mark
	return mark, nil
}
