package table

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const digits = "0123456789"

// The errors of Numbers.
var (
	ErrEitherMark = errors.New("could have a decimal mark or a thousands separator")
	ErrNotNumber  = errors.New("is not a number")
)

var (
	separators = strings.NewReplacer(".", "", ",", "", "'", "", " ", "")
	// Groups are of three digits, or of two as in India.
	groupedPattern = regexp.MustCompile(`^[1-9]\d{0,2}(?:[.,' ]\d{2,3})*[.,' ]\d{3}$`)

	// Typography replaces the dashes, apostrophes and spaces that locales put in numbers with plain ones.
	Typography = strings.NewReplacer("−", "-", "’", "'", "\u00a0", " ", "\u202f", " ", "\u2009", " ")
)

// Numbers reads those of one file, and learns its decimal mark.
type Numbers struct {
	Mark    byte // a point or a comma; zero until it is known
	Doubted byte // the mark in the last number that could be read two ways
}

// WithPoint drops thousands separators, and makes any decimal mark a point.
func (n *Numbers) WithPoint(text string) (string, error) {
	whole, fraction := text, ""
	if last := strings.LastIndexAny(text, ".,"); last >= 0 {
		mark, err := n.markOf(text, last)
		if err != nil {
			return "", err
		} else if text[last] == mark {
			whole, fraction = text[:last], text[last+1:]
		}
		if strings.IndexByte(whole, mark) >= 0 {
			return "", ErrNotNumber
		}
	}
	if strings.Trim(fraction, digits) != "" || strings.ContainsAny(whole, ".,' ") && !groupedPattern.MatchString(whole) {
		return "", ErrNotNumber
	}
	return "0" + separators.Replace(whole) + "." + fraction, nil
}

// markOf returns the decimal mark of a number, given its last point or comma.
func (n *Numbers) markOf(text string, last int) (byte, error) {
	mark := text[last]
	switch before := text[:last]; {
	case strings.IndexByte(before, mark) >= 0:
		if mark = '.' + ',' - mark; !groupedPattern.MatchString(text) { // only separators come twice
			return 0, ErrNotNumber
		}
	case strings.ContainsAny(before, ".,' "), !groupedPattern.MatchString(text):
	case n.Mark == 0:
		n.Doubted = mark
		return 0, ErrEitherMark
	default:
		return n.Mark, nil
	}
	if n.Mark != 0 && n.Mark != mark {
		return 0, fmt.Errorf("does not fit a file whose decimal mark is %q", n.Mark)
	}
	n.Mark = mark
	return mark, nil
}

// Number reads one that may have thousands separators. It asks for the decimal mark only if the number needs
// it, as 1,500 does. If that is zero, a point is the decimal mark, as in JSON.
func Number(text string, mark func() byte) (float64, error) {
	endsInGroup := len(text) > 4 && (text[len(text)-4] == '.' || text[len(text)-4] == ',')
	if value, err := Decimal(text); err == nil && !endsInGroup {
		return value, nil
	}
	text = Typography.Replace(text)
	var numbers Numbers
	number, err := numbers.WithPoint(text)
	if errors.Is(err, ErrEitherMark) {
		if known := mark(); known != unsure && (known != 0 || numbers.Doubted == '.') {
			numbers.Mark = cmp.Or(known, '.')
			number, err = numbers.WithPoint(text)
		}
	}
	if errors.Is(err, ErrNotNumber) {
		number = text // which may be negative
	} else if err != nil {
		return 0, err
	}
	return Decimal(number)
}

const unsure = '?'

// MarkOf returns what to tell Number of a cell whose row shows no decimal mark. The Reader may be nil. A point may separate
// thousands where semicolons separate cells, and in a workbook's 1.200, which is text since a number would have lost its zeros.
func (r *Reader) MarkOf(cell string) byte {
	if r != nil && (r.separator == ';' || r.workbook != nil && strings.HasSuffix(cell, "0")) {
		return unsure
	}
	return 0
}

// MarkIn returns the decimal mark of the first that has one, of some numbers that are too small for a thousands separator.
func MarkIn(numbers ...string) byte {
	for _, number := range numbers {
		if i := strings.IndexAny(number, ".,"); i >= 0 {
			return number[i]
		}
	}
	return 0
}
