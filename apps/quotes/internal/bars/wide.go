package bars

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/parts"
)

// everyColumn is the choice of close for a file in which each column, but the date, has the closes of one symbol.
const everyColumn = "*"

// spread is where a file's rows have their bars: one each, or one for each symbol that has columns of its own.
type spread struct {
	names   []string
	symbols []symbolColumns
}

// symbolColumns are the date's and those of one symbol. With no symbol, they are all the columns.
type symbolColumns struct {
	symbol string
	places []int
	layout *parts.Layout
}

const (
	tickerPattern = `([\^.]?(?:\d{0,6}\.?[A-Z][A-Z0-9.=/:^-]{0,15}|\d{4,6})(?: [A-Z]{2} Equity)?)`
	fieldPattern  = `((?i:adj[a-z]*[ ._]?close|adjusted|close|open|high|low|volume))`
)

var (
	ticker = regexp.MustCompile(`^` + tickerPattern + `$`)
	// Such as BAC.Close, Close_BAC and ('Close', 'BAC').
	tickerFirst = regexp.MustCompile(`^(?:\(')?` + tickerPattern + `(?:[ ._-]+|', ')` + fieldPattern + `(?:'\))?$`)
	fieldFirst  = regexp.MustCompile(`^(?:\(')?` + fieldPattern + `(?:[ ._-]+\(?|', ')` + tickerPattern + `'?\)?$`)
	notTickers  = regexp.MustCompile(`^(?:ADJ|ADJUSTED|PREV|PX|BID|ASK|MID|PRICE|TIME|DATE|TOTAL|CLOSE|LAST|VALUE|SETTLE|VOLUME|HIGH|SYMBOL|TICKER)$`)
)

func isNoTicker(name string) bool { return !ticker.MatchString(name) || notTickers.MatchString(name) }

// spreadOf lays out some names. tickers is a second heading with the symbol of each, or nil.
func (r *Reader) spreadOf(names, tickers []string) (s spread, err error) {
	fields := slices.Clone(names)
	for i, name := range names {
		fields[i] = tooltip.ReplaceAllString(strings.TrimSpace(name), "$1")
	}
	whole, err := r.matcher.Match(fields)
	if err != nil {
		return s, err
	} else if tickers == nil {
		if tickers, err = r.tickersIn(whole, fields); err != nil {
			return s, err
		}
	}
	s.names = slices.Clone(names)
	if tickers == nil {
		s.symbols = []symbolColumns{{layout: whole}}
		return s, needBar(whole)
	}
	var shared []int
	places := map[string][]int{}
	for i := range fields {
		if i == whole.Place(columns[dateColumn]) || i >= len(tickers) || strings.TrimSpace(tickers[i]) == "" {
			shared = append(shared, i)
		} else {
			places[tickers[i]] = append(places[tickers[i]], i)
		}
	}
	for _, symbol := range slices.Sorted(maps.Keys(places)) {
		own := symbolColumns{symbol: strings.TrimSpace(symbol), places: slices.Concat(shared[:min(len(shared), maxShared)], places[symbol])}
		if own.layout, err = r.matcher.Match(pick(nil, fields, own.places)); err != nil {
			return s, err
		} else if err := needBar(own.layout); err != nil {
			return s, err
		}
		s.symbols = append(s.symbols, own)
	}
	return s, whole.Need(columns[dateColumn])
}

// maxShared is how many columns, such as the date's and the time's, each symbol is given besides its own.
const maxShared = 8

// Yahoo's pages put an explanation in these headings.
var tooltip = regexp.MustCompile(`^(Close|Adj Close)\W* (?:Close|Adjusted close) price adjusted .*`)

// tickersIn returns the symbol in each name, and leaves its field in fields. It returns nil if the names have no symbols.
func (r *Reader) tickersIn(whole *parts.Layout, fields []string) (tickers []string, err error) {
	if !r.everyColumn && (whole.Has(columns[symbolColumn]) || whole.IsPlain(columns[closeColumn])) {
		return nil, nil
	}
	tickers = make([]string, len(fields))
	own := slices.Clone(fields)
	var bare, letters, others int
	for i, name := range fields {
		first, second := tickerFirst.FindStringSubmatch(name), fieldFirst.FindStringSubmatch(name)
		switch {
		case name == "" || i == whole.Place(columns[dateColumn]) || i == whole.Place(columns[clockColumn]):
			continue
		case r.everyColumn, first == nil && second == nil && ticker.MatchString(name):
			tickers[i], own[i] = name, "close"
			bare++
		case first != nil:
			tickers[i], own[i] = first[1], first[2]
		case second != nil:
			tickers[i], own[i] = second[2], second[1]
		}
		if !r.everyColumn && (tickers[i] == "" || notTickers.MatchString(tickers[i])) {
			tickers[i] = ""
			others++
		}
		if len(name) == 1 && strings.ContainsAny(strings.ToUpper(name), "OHLCVN") {
			letters++
		}
	}
	closing := whole.Name(columns[closeColumn])
	isLetter := strings.EqualFold(closing, "C")
	switch {
	case r.everyColumn:
	case isLetter && whole.Has(columns[highColumn]) && whole.Has(columns[lowColumn]), closing == "c" && bare+others == letters:
		return nil, nil
	case isLetter && (bare <= letters || bare <= 2*others):
		return nil, fmt.Errorf(`%q could be the close, or a symbol; give --column close=%[1]s, or --column 'close=%s' if each column is a symbol's`, closing, everyColumn)
	case !slices.ContainsFunc(tickers, func(t string) bool { return t != "" }), closing != "" && tickers[whole.Place(columns[closeColumn])] == "":
		return nil, nil
	case bare > 0 && (bare <= 2*others || whole.Has(columns[openColumn]) && whole.Has(columns[lowColumn])):
		return nil, nil
	}
	copy(fields, own)
	return tickers, nil
}

// pick appends the cells at some places, with a blank for any that a short row lacks.
func pick(to, cells []string, places []int) []string {
	for _, place := range places {
		if place < len(cells) {
			to = append(to, cells[place])
		} else {
			to = append(to, "")
		}
	}
	return to
}
