package bars

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/table"
)

const digits = "0123456789"

// Yahoo's pages put these among the prices.
var corporateAction = regexp.MustCompile(`(?i)\b(dividend|stock splits?|capital gain)\b`)

// passOver returns an error unless the row, which is no bar, can be left out.
// One that was meant for a bar cannot: the next would be labelled against the wrong close.
func (r *Reader) passOver(cause error) error {
	date, where := r.row.cells[datePart], fmt.Sprint("line ", r.row.place)
	if r.JSON {
		where = fmt.Sprint("record ", r.row.place)
	}
	failure := fmt.Errorf("%s: %w; --skip-bad-rows passes over such rows", r.At(r.row.place), cause)
	switch {
	case errors.Is(cause, errNoClose):
		r.notes.Add("skipped for having no closing price", where)
	case r.line.tickers != nil && strings.HasPrefix(date, "Date"): // yfinance's third heading
	case r.isRemark():
		r.notes.Add("skipped for being no row of prices", where)
	case r.options.SkipBadRows:
		r.notes.Add("skipped for being bad", fmt.Sprintf("%s (%v)", where, cause))
	case !r.JSON && (date != "" && !strings.ContainsAny(date, digits) || table.IsTotals(r.row.whole) || table.IsTotals(r.row.cells[:])):
		r.notes.Add("skipped for being no row of prices, but such as one of totals", where)
		r.footer = cmp.Or(r.footer, failure)
	default:
		return failure
	}
	return nil
}

func (r *Reader) isRemark() bool {
	if r.JSON || r.row.whole == nil && r.row.misshapen != nil {
		return false
	} else if slices.ContainsFunc(r.row.whole, corporateAction.MatchString) || corporateAction.MatchString(r.row.cells[openPart]) {
		return true
	}
	cells := r.row.whole
	if cells == nil {
		cells = r.row.cells[datePart:]
	}
	// A remark may mention a date or a number, but no cell of it begins as they do.
	return !slices.ContainsFunc(cells, func(cell string) bool { return looksLikeData.MatchString(cell) })
}

var looksLikeData = regexp.MustCompile(`^[\s\p{Sc}(+.,-]*\d[\d\s\p{Sc}\p{Zs}.,:/'+T)-]*[KMBZ]?$`)
