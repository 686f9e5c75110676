package bars

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tandem-platform/tandem/apps/internal/gunzip"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

const (
	symbolColumn = iota
	dateColumn
	clockColumn
	closeColumn // the rest are numbers, in the order that Reader.parse takes them
	adjustedColumn
	splitColumn
	openColumn
	highColumn
	lowColumn
	volumeColumn
	columnCount
)

const adjustedNames = "adjusted_close adj_close close_adj adj_close_price adjusted_closing_price adjusted 5_adjusted_close " +
	"adj_close_adjusted_close_price_adjusted_for_splits_and_dividend_and_or_capital_gain_distributions"

func optional(names string) table.Column {
	return table.Column{Names: strings.Fields(names), Optional: true}
}

var columns = []table.Column{
	symbolColumn: optional("symbol ticker ticker_symbol stock_symbol sym stock instrument code name"),
	// pandas leaves its index unnamed, which "_" matches, and yfinance puts Price above it.
	dateColumn: {Names: strings.Fields(`date datetime timestamp time trade_date trading_date price_date row_date day date_utc
		datetime_utc timestamp_utc gmt_time local_time open_time datum fecha t index unnamed_0 _ price`)},
	clockColumn: optional("time datetime timestamp minute"),
	closeColumn: {Names: strings.Fields(`close close_last last closing_price close_price last_price last_close 4_close c close_close_price_adjusted_for_splits
		schluss schlusskurs zuletzt dernier último cierre ` + adjustedNames + " price settle")},
	adjustedColumn: optional(adjustedNames),
	// Not yfinance's Stock Splits, for which its closes are already adjusted.
	splitColumn:  optional("split_ratio split_coefficient split_factor split 8_split_coefficient"),
	openColumn:   optional("open open_price opening_price last_open 1_open o"),
	highColumn:   optional("high high_price last_max 2_high h"),
	lowColumn:    optional("low low_price last_min 3_low l"),
	volumeColumn: optional("volume vol total_volume 5_volume 6_volume v"),
}

// row is the text of one bar.
type row struct {
	cells     [columnCount]string
	hasSymbol bool
	place     int
	bytes     int // that it keeps in memory

	misshapen error    // if it does not fit the heading
	whole     []string // all its cells, if it is misshapen and they are known
}

// source gives a file's rows. After io.EOF it gives that again.
type source interface {
	next(into *row) error
	// expectsPoints says that, with no other sign, 1.234 is not a thousand and more.
	expectsPoints() bool
	close()
}

var jsonStart = regexp.MustCompile(`^\s*(\{\s*("|}|$)|\[\s*([\[\]{]|$))`)

// open looks only at what the first read gives, so that a pipe's rows are read as they come.
func open(name string, content io.Reader) (_ source, isJSON bool, err error) {
	const longestMagic = 4
	buffered, err := gunzip.Open(name, content)
	if err != nil {
		return nil, false, err
	}
	_, _ = buffered.Peek(longestMagic)
	head, _ := buffered.Peek(buffered.Buffered())
	head, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), head) // a cut character at the end does not matter
	switch {
	case table.IsWorkbook(head):
		return nil, false, fmt.Errorf("%s %w", name, table.ErrWorkbook)
	case bytes.IndexByte(head[:min(len(head), 100)], 0) >= 0:
		return nil, false, errors.New(name + " is not text, or is UTF-16 with no byte-order mark; save it as UTF-8")
	case jsonStart.Match(head):
		return newJSON(name, transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))), true, nil
	}
	rows, err := newCSV(name, buffered)
	return rows, false, err
}
