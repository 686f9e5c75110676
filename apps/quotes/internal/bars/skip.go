package bars

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
)

const digits = "0123456789"

// Yahoo's pages put these among the prices.
var corporateAction = regexp.MustCompile(`(?i)\b(dividend|stock splits?|capital gain)\b`)

// passOver returns an error unless the row, which is no bar, can be left out.
// One that was meant for a bar cannot: the next would be labelled against the wrong close.
func (r *Reader) passOver(cause error) error {
	date, closing := r.row.cells[dateColumn], r.row.cells[closeColumn]
	failure := fmt.Errorf("%s: %w; --skip-bad-rows passes over such rows", r.At(r.row.place), cause)
	switch {
	case errors.Is(cause, errNoClose):
		r.notes.add("skipped for having no closing price", r.row.place)
	case table.Fold(date) == "ticker" && r.unnamed.IsZero(): // the second heading of yfinance
		r.unnamed, _ = market.SymbolOf(closing) // without one, the file's name serves
	case r.isRemark():
		r.notes.add("skipped for being no row of prices", r.row.place)
	case r.options.SkipBadRows:
		r.notes.addWith("skipped for being bad", r.row.place, cause)
	case !r.JSON && date != "" && !strings.ContainsAny(date, digits): // such as Total
		r.notes.add("skipped for being no row of prices", r.row.place)
		r.footer = cmp.Or(r.footer, failure)
	default:
		return failure
	}
	return nil
}

func (r *Reader) isRemark() bool {
	if r.JSON || r.row.whole == nil && r.row.misshapen != nil {
		return false
	} else if slices.ContainsFunc(r.row.whole, corporateAction.MatchString) || corporateAction.MatchString(r.row.cells[openColumn]) {
		return true
	}
	cells := r.row.whole
	if cells == nil {
		cells = r.row.cells[dateColumn:]
	}
	// A remark may mention a date or a number, but no cell of it begins as they do.
	return !slices.ContainsFunc(cells, func(cell string) bool { return looksLikeData.MatchString(cell) })
}

var looksLikeData = regexp.MustCompile(`^[\s\p{Sc}(+.,-]*\d[\d\s\p{Sc}\p{Zs}.,:/'+T)-]*[KMBZ]?$`)

// notes are said once for each kind, with the first place and a count.
type notes []note

type note struct {
	what         string
	place, count int
	cause        error // of the first
}

func (n *notes) add(what string, place int) { n.addWith(what, place, nil) }

func (n *notes) addWith(what string, place int, cause error) {
	if i := slices.IndexFunc(*n, func(kind note) bool { return kind.what == what }); i >= 0 {
		(*n)[i].count++
	} else {
		*n = append(*n, note{what, place, 1, cause})
	}
}

func (n notes) sentences(file File) (all []string) {
	for _, kind := range n {
		sentence := file.Name + ": " + kind.what
		if kind.place > 0 {
			sentence = file.At(kind.place) + ": " + kind.what
		}
		if kind.cause != nil {
			sentence += fmt.Sprintf(" (%v)", kind.cause)
		}
		if kind.count > 1 {
			sentence += fmt.Sprintf(", and %d more", kind.count-1)
		}
		all = append(all, sentence)
	}
	return all
}
