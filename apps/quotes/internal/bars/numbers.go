package bars

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	rounding "github.com/govalues/decimal"

	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/model/decimal"
)

var (
	absent = []string{"", "null", "nan", "n/a", "na", "#n/a", "none", "nil", "-", "--", "—", "–", "."}

	// Its groups are an opening sign, a second one after the currency, the digits, an exponent, a multiple and a closing sign.
	numberPattern = regexp.MustCompile(`^([-+(]?) ?(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3})? ?([-(]?)([.,]?\d(?:[\d.,' ]*\d)?[.,]?)([eE][-+]?\d{1,2})? ?([kKMBT]?) ?(?:\p{Sc}|[A-Z]{3})?([-)]?)$`)
	multiples     = map[string]string{"k": "e3", "K": "e3", "M": "e6", "B": "e9", "T": "e12"}
)

// numbers reads the amounts of one file.
type numbers struct{ table.Numbers }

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
		} else if c != n.Mark || c == 0 || places > 0 || i == len(cell)-1 {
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

func (n *numbers) parseDressed(cell string) (none decimal.Decimal, _ error) {
	parts := numberPattern.FindStringSubmatch(table.Typography.Replace(cell))
	if parts == nil || parts[4] != "" && parts[5] != "" {
		return none, table.ErrNotNumber
	}
	text, err := n.WithPoint(parts[3])
	if err != nil {
		return none, err
	}
	switch parts[1] + parts[2] + parts[6] {
	case "-", "()":
		text = "-" + text
	case "", "+":
	default:
		return none, table.ErrNotNumber
	}
	// A float that was printed in full may have more places than a Decimal, and only those are rounded.
	value, err := rounding.Parse(text + parts[4] + multiples[parts[5]])
	if err != nil {
		return none, fmt.Errorf("has over %d digits", decimal.MaxDigits)
	}
	return decimal.Parse(value.String())
}
