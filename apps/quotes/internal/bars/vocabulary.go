package bars

import (
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

const (
	symbolColumn = iota
	dateColumn
	clockColumn
	zoneColumn
	halfColumn
	closeColumn // the rest are numbers, in the order that Reader.parse takes them
	adjustedColumn
	splitColumn
	openColumn
	highColumn
	lowColumn
	volumeColumn
	columnCount
)

// spellings are abbreviations of the parts' words, such as those of ISO 20022, and those words in other languages.
var spellings = map[string]parts.Words{
	"symbol": "sym symb", "ticker": "tckr", "date": "dt datum fecha", "time": "ts epoch unix zeit uhrzeit heure hora", "trade": "trad trading tradg traded",
	"close": "closing cls clsg schluss schlusskurs clôture cierre fechamento chiusura", "last": "zuletzt dernier último ultimo letzter", "price": "pric px kurs",
	"adjusted": "adj", "open": "opening opn eröffnung eröffnungskurs ouverture apertura abertura", "high": "hgh max hoch máximo máxima", "low": "lw min tief mínimo mínima",
	"volume": "vol volumen", "total": "ttl", "previous": "prev prvs prior", "change": "chg % pct percent", "average": "avg", "week": "wk weeks",
}

const notOfTheBar = "previous change average week year"

func price(name, letter string) *parts.Part {
	return &parts.Part{Name: name, Nouns: parts.Words(name), Alone: parts.Words(letter), With: "price last day", Less: "adjusted", Never: notOfTheBar}
}

var columns = [columnCount]*parts.Part{
	symbolColumn: {Name: "symbol", Nouns: "symbol ticker", Alone: "stock instrument security pair code name", With: "stock trade dataset code", Never: "underlying"},
	// pandas leaves its index unnamed, and yfinance puts Price above it.
	dateColumn: {
		Name: "date", IsTime: true, Nouns: "date time", Alone: "day index unnamed t price attributes", With: "trade price row open start stamp ms", Less: "local",
		Last: "close end updated received", Never: "zone dividend expiry",
	},
	clockColumn: {Name: "time", IsTime: true, Alone: "time minute", With: "trade stamp date", Less: "local"},
	zoneColumn:  {Name: "time_zone", Nouns: "time+zone", Alone: "tz"},
	halfColumn:  {Name: "am_pm", Alone: "am+pm"},
	closeColumn: {Name: "close", Nouns: "close last", Alone: "c price settle value", With: "price trade", Less: "adjusted", Never: notOfTheBar},

	adjustedColumn: {Name: "adjusted_close", Nouns: "adjusted+close", Alone: "adjusted", With: "price"},
	// Not yfinance's Stock Splits, in the plural, for which its closes are already adjusted.
	splitColumn:  {Name: "split_ratio", Nouns: "split+ratio split+coefficient split+factor", Alone: "split", Never: "s"},
	openColumn:   price("open", "o"),
	highColumn:   price("high", "h"),
	lowColumn:    price("low", "l"),
	volumeColumn: {Name: "volume", Nouns: "volume", Alone: "v", With: "total trade", Less: "adjusted", Never: notOfTheBar + " quote taker"},
}

var timeParts = parts.Times{Date: columns[dateColumn], Clock: columns[clockColumn], Half: columns[halfColumn], Zone: columns[zoneColumn]}

var schema = parts.NewSchema(spellings, columns[:]...)

// needBar returns an error unless a layout has a date and a close.
func needBar(l *parts.Layout) error {
	if l.Has(columns[closeColumn]) && l.Place(columns[dateColumn]) == l.Place(columns[closeColumn]) {
		return &table.Lack{Count: 1, Message: "no column is understood as the date; give --column date=NAME, with a column's name or its number"}
	}
	return l.Need(columns[dateColumn], columns[closeColumn])
}
