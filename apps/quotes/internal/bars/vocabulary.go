package bars

import (
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

const (
	symbolPart parts.Part = iota
	datePart
	clockPart
	zonePart
	halfPart
	closePart // the rest are numbers, in the order that Reader.parse takes them
	adjustedPart
	splitPart
	openPart
	highPart
	lowPart
	volumePart
	partCount
)

// spellings are abbreviations of the parts' words, such as those of ISO 20022, and those words in other languages.
var spellings = map[string]parts.Words{
	"symbol": "sym symb", "ticker": "tckr", "date": "dt datum fecha", "time": "ts epoch unix zeit uhrzeit heure hora", "trade": "trad trading tradg traded",
	"close": "closing cls clsg schluss schlusskurs clôture cierre fechamento chiusura", "last": "zuletzt dernier último ultimo letzter", "price": "pric px kurs",
	"adjusted": "adj", "open": "opening opn eröffnung eröffnungskurs ouverture apertura abertura", "high": "hgh max hoch máximo máxima", "low": "lw min tief mínimo mínima",
	"volume": "vol volumen", "total": "ttl", "previous": "prev prvs prior", "change": "chg % pct percent", "average": "avg", "week": "wk weeks",
}

const notOfTheBar = "previous change average week year"

func price(name, letter string) *parts.Rule {
	return &parts.Rule{Name: name, Nouns: parts.Words(name), Alone: parts.Words(letter), With: "price last day", Less: "adjusted", Never: notOfTheBar}
}

var rules = parts.Rules{
	symbolPart: {Name: "symbol", Nouns: "symbol ticker", Alone: "stock instrument security pair code name", With: "stock trade dataset code", Never: "underlying"},
	// pandas leaves its index unnamed, and yfinance puts Price above it.
	datePart: {
		Name: "date", IsTime: true, Nouns: "date time", Alone: "day index unnamed t price attributes", With: "trade price row open start stamp ms", Less: "local",
		Last: "close end updated received", Never: "zone dividend expiry",
	},
	clockPart: {Name: "time", IsTime: true, Alone: "time minute", With: "trade stamp date", Less: "local"},
	zonePart:  {Name: "time_zone", Nouns: "time+zone", Alone: "tz"},
	halfPart:  {Name: "am_pm", Alone: "am+pm"},
	closePart: {Name: "close", Nouns: "close last", Alone: "c price settle value", With: "price trade", Less: "adjusted", Never: notOfTheBar},

	adjustedPart: {Name: "adjusted_close", Nouns: "adjusted+close", Alone: "adjusted", With: "price"},
	// Not yfinance's Stock Splits, in the plural, for which its closes are already adjusted.
	splitPart:  {Name: "split_ratio", Nouns: "split+ratio split+coefficient split+factor", Alone: "split", Never: "s"},
	openPart:   price("open", "o"),
	highPart:   price("high", "h"),
	lowPart:    price("low", "l"),
	volumePart: {Name: "volume", Nouns: "volume", Alone: "v", With: "total trade", Less: "adjusted", Never: notOfTheBar + " quote taker"},
}

var timeParts = parts.Times{Date: datePart, Clock: clockPart, Half: halfPart, Zone: zonePart}

var schema = parts.NewSchema(spellings, rules)

// needBar returns an error unless a layout has a date and a close.
func needBar(l *parts.Layout) error {
	if l.Has(closePart) && l.Place(datePart) == l.Place(closePart) {
		return &table.Lack{Count: 1, Message: "no column is understood as the date; give --column date=NAME, with a column's name or its number"}
	}
	return l.Need(datePart, closePart)
}
