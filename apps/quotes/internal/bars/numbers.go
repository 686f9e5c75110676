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

// parsePlain takes a number that has no thousands separator, and no decimal mark but the file's own.
func (n *numbers) parsePlain(cell string) (_ decimal.Decimal, isPlain bool) {
	if cell == "" || n.Mark != '.' && strings.Contains(cell, ".") {
		return decimal.Decimal{}, false
	} else if n.Mark == ',' {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	value, err := decimal.Parse(cell)
	return value, err == nil
}

var ratioPattern = regexp.MustCompile(`(?i)^(\d{1,6}(?:\.\d{1,4})?)(?: ?: ?|[ -]for[ -])([1-9]\d{0,5}(?:\.\d{1,4})?)$`)

// parseRatio reads a split such as 4:1 or 1-for-10, which has the new shares first.
func parseRatio(cell string) (_ decimal.Decimal, isRatio bool) {
	const places = 12
	terms := ratioPattern.FindStringSubmatch(cell)
	if terms == nil {
		return decimal.Decimal{}, false
	}
	return decimal.Must(terms[1]).Div(decimal.Must(terms[2]), places), true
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
