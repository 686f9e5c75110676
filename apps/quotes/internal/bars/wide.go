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
	notTickers  = regexp.MustCompile(`^(?:ADJ|ADJUSTED|PREV|BID|ASK|MID|PRICE|TIME|DATE|TOTAL|CLOSE|LAST|VALUE|SETTLE|VOLUME|HIGH|SYMBOL|TICKER|DAILY|WEEKLY|MONTHLY)$`)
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
		if i == whole.Place(datePart) || i >= len(tickers) || strings.TrimSpace(tickers[i]) == "" {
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
	return s, whole.Need(datePart)
}

// maxShared is how many columns, such as the date's and the time's, each symbol is given besides its own.
const maxShared = 8

// Yahoo's pages put an explanation in these headings.
var tooltip = regexp.MustCompile(`^(Close|Adj Close)\W* (?:Close|Adjusted close) price adjusted .*`)

// cutTicker splits a heading such as BAC.Close or close_bac. A ticker alone heads its closes, and must be in capitals.
func cutTicker(name string) (symbol, field string) {
	capitals := name
	if name == strings.ToLower(name) {
		capitals = strings.ToUpper(name)
	}
	if found := tickerFirst.FindStringSubmatch(capitals); found != nil {
		symbol, field = found[1], found[2]
	} else if found := fieldFirst.FindStringSubmatch(capitals); found != nil {
		symbol, field = found[2], found[1]
	} else {
		symbol, field = name, "close"
	}
	if isNoTicker(symbol) {
		return "", name
	}
	return symbol, field
}

// headings counts the kinds of name that a file has besides its date's.
type headings struct {
	bare, letters int // that could be a ticker alone, and those of one letter
	others        int // that have no ticker
	closes        int // that have a ticker and its close
	known         int // that play a part if the file is of one symbol
	strangers     int // that play none, and are written as a ticker or as a short close is
}

// tickersIn returns the symbol in each name, and leaves its field in fields. It returns nil if the names have no symbols.
func (r *Reader) tickersIn(whole *parts.Layout, fields []string) (tickers []string, err error) {
	const longestLowerCase = 5
	tickers = make([]string, len(fields))
	own := slices.Clone(fields)
	closing := whole.Name(closePart)
	var h headings
	for i, name := range fields {
		if name == "" || i == whole.Place(datePart) || i == whole.Place(clockPart) && isNoTicker(name) {
			continue
		}
		switch tickers[i], own[i] = cutTicker(name); {
		case r.everyColumn:
			tickers[i], own[i] = name, "close"
		case tickers[i] == "":
			h.others++
		case tickers[i] == name:
			h.bare++
		case strings.EqualFold(own[i], "close"):
			h.closes++
		}
		if len(name) == 1 && tickers[i] != "" {
			h.letters++
		}
		if whole.Plays(i) || strings.EqualFold(name, "n") { // the number of trades
			h.known++
		} else if tickers[i] == name || isLower(closing) && isLower(name) && len(name) <= longestLowerCase {
			h.strangers++
		}
	}
	if !r.everyColumn {
		if isWide, err := h.areSymbols(whole, tickers); !isWide {
			return nil, err
		}
	}
	copy(fields, own)
	return tickers, nil
}

func isLower(name string) bool { return name != "" && name == strings.ToLower(name) }

// areSymbols judges whether the names are those of symbols, or of one symbol's fields.
func (h headings) areSymbols(whole *parts.Layout, tickers []string) (bool, error) {
	const longestAbbreviation = 3
	closing := whole.Name(closePart)
	hasRange := whole.Has(highPart) && whole.Has(lowPart)
	isLikeABar := whole.Has(lowPart) && (whole.Has(highPart) || whole.Has(openPart)) && h.strangers <= 2*h.known
	fewestStrangers := 2 // that show a short close to be a ticker
	if date := whole.Name(datePart); closing == "C" {
		fewestStrangers = 1
	} else if date != strings.ToLower(date) && date == strings.ToUpper(date) { // so capitals are no sign of a ticker
		fewestStrangers = 5
	}
	switch {
	case whole.IsChosen(closePart), whole.IsChosen(symbolPart):
		return false, nil
	case whole.Has(symbolPart) && (isNoTicker(whole.Name(symbolPart)) || h.strangers <= 2*h.known):
		return false, nil
	case closing == "":
		return h.closes > 0 || h.bare > 2*h.others && (!isLikeABar || !whole.Has(openPart)), nil
	case len(closing) > longestAbbreviation || isNoTicker(closing) && !isLower(closing):
		needsTwo := whole.IsPlain(closePart) || isLower(closing) // as PX_CLOSE and spot_close may be no symbol's
		hasTicker := tickers[whole.Place(closePart)] != ""
		return hasTicker && (h.closes > 1 || !needsTwo) && (h.bare == 0 || h.bare > 2*h.others && !isLikeABar), nil
	// The close is such as C, PX or CLS, each of which is a ticker too.
	case h.strangers == 0 && (h.letters == 0 || hasRange), hasRange && whole.Has(openPart) && h.strangers <= h.known:
		return false, nil
	case h.bare > 2*h.others && !isLikeABar && h.strangers >= fewestStrangers:
		return true, nil
	}
	return false, fmt.Errorf(`%q could be the close, or a symbol; give --column close=%[1]s, or --column 'close=%s' if each column is a symbol's`, closing, everyColumn)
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
