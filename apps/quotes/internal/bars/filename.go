package bars

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
)

var (
	extensions = regexp.MustCompile(`(?i)(\.(csv|tsv|txt|tab|dat|json|jsonl|ndjson|xlsx|gz))+$`)
	// Words that vendors and browsers add to a symbol, and lengths of period.
	noise = regexp.MustCompile(`(?i)^(wiki|eod|quandl|yahoo|finance|nasdaq|nyse|investing(\.com)?|stooq|export|download|copy|\(\d+\)|` +
		`(stock|price|historical|history|data|quote|bar|daily|weekly|monthly|minute|intraday|adjusted)+s?|prices|quotes|\d+(m|min|h|d|wk|mo|y)|)$`)
	// Not the 100 of FTSE 100.
	dateParts = regexp.MustCompile(`^(\d\d?|(19|20)\d\d|\d{6,})$`)
)

// symbolInName finds ORCL in WIKI-ORCL-2000.csv, and BRK-B in "BRK-B Historical Data.csv".
func symbolInName(path string) (_ market.Symbol, sure bool) {
	stem := extensions.ReplaceAllString(filepath.Base(path), "")
	words := slices.DeleteFunc(strings.FieldsFunc(stem, func(r rune) bool { return r == ' ' || r == ',' || r == '_' || r == '-' }), noise.MatchString)
	// Asian symbols are numbers, so one is kept if the name begins with it.
	if others := slices.DeleteFunc(slices.Clone(words), dateParts.MatchString); len(others) > 0 || len(words) == 0 || !strings.HasPrefix(stem, words[0]) {
		words = others
	} else {
		words = words[:1]
	}
	if symbol, err := market.SymbolOf(strings.Join(words, "-")); err == nil {
		return symbol, len(words) == 1 && stem != Stdin || strings.EqualFold(symbol.String(), stem) && len(words) == 2
	} else if symbol, err = market.SymbolOf(stem); err == nil {
		return symbol, false
	}
	return market.MustSymbol("UNNAMED"), false
}

// Stdin is the name to give NewReader for standard input.
const Stdin = "stdin"
