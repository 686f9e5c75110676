package bars

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/internal/timetext"
)

func read(name, text string, options Options) (string, error) {
	r, err := NewReader(name, strings.NewReader(text), options)
	if err != nil {
		return "", err
	}
	defer r.Close()
	var rows []string
	for b := new(market.Bar); ; {
		if err := r.Next(b); errors.Is(err, io.EOF) {
			return strings.Join(rows, "; "), nil
		} else if err != nil {
			return "", err
		}
		row := fmt.Sprintf("%v %s %v", b.Symbol, market.AppendDate(nil, b.Time, b.Daily), b.Close)
		if b.AdjustedClose.Present {
			row += fmt.Sprint(" adjusted ", b.AdjustedClose.Value)
		}
		if b.Volume.Present {
			row += fmt.Sprint(" x", b.Volume.Value)
		}
		rows = append(rows, row)
	}
}

// The prices are made up.
var exports = []struct{ name, text, want string }{
	{"WIKI-ABC-2000.csv", "Date,Close,Volume,Ex-Dividend,Split Ratio,Adj. Close\n2000-01-04,10.5,7.0,0.0,1.0,5.123456789012345\n", "ABC 2000-01-04 10.5 adjusted 5.123456789012345 x7"},
	{"abc.csv", "\uFEFFDate,Close,Adj Close,Volume\r\n2024-01-02,null,null,null\r\n2024-01-03,1.250000,1.2,0\r\n", "ABC 2024-01-03 1.25 adjusted 1.2 x0"},
	{"nasdaq-ABC.csv", "Date, Close/Last, Volume\n01/02/2024, $1419.85, 15\n01/13/2024, $7, N/A\n", "ABC 2024-01-02 1419.85 x15; ABC 2024-01-13 7"},
	{"BRK-B Historical Data.csv", `"Date","Price","Vol.","Change %"` + "\n" + `"Jan 02, 2024","1,234.50","68.75M","-1.2%"`, "BRK-B 2024-01-02 1234.5 x68750000"},
	{"abc.csv", "Kurse\n\nDatum;Schlusskurs\n02.01.2024;1.234\n13.01.2024;1.234,5\nTotal;\n", "ABC 2024-01-02 1234; ABC 2024-01-13 1234.5"},
	{"all.txt", "<TICKER>\t<DATE>\t<TIME>\t<CLOSE>\nx.us\t20240102\t093000\t3\n", "X.US 2024-01-02T09:30:00Z 3"},
	{"abc.csv", "timestamp,close\n2024-01-02 00:00:00,1\n2024-01-02 00:01:00,2\n", "ABC 2024-01-02T00:00:00Z 1; ABC 2024-01-02T00:01:00Z 2"},
	{"x.csv", "Price,Close,Volume\nTicker,ABC,ABC\nDate,,\n2024-01-02,1.5,3\n", "ABC 2024-01-02 1.5 x3"},
	{"abc.csv", "Date,Close\n2024-01-02 00:00:00-05:00,1\n2024-01-03 00:00:00-05:00,2\n", "ABC 2024-01-02 1; ABC 2024-01-03 2"},
	{"FTSE 100 Historical Data.csv", "Date,Price\n12/31/62,1\n15-Jan-70,2\n1/2/24,3\n", "FTSE-100 1962-12-31 1; FTSE-100 1970-01-15 2; FTSE-100 2024-01-02 3"},
	{"7203 2024-01-31.csv", "Date,Close Close price adjusted for splits.\n2024-01-02,1\n", "7203 2024-01-02 1"},
	{"x.json", `[{"symbol": "abc", "date": "2024-01-02", "close": 1.234}]`, "ABC 2024-01-02 1.234"},
	{"abc.jsonl", `{"date": "2024-01-02", "close": "$1"}` + "\n" + `{"date": "2024-01-03", "close": null}`, "ABC 2024-01-02 1"},
	{"x.json", `{"dataset": {"dataset_code": "ABC", "column_names": ["Date", "Close"], "data": [["2024-01-02", 3]]}}`, "ABC 2024-01-02 3"},
	{"x.json", `{"data": {"symbol": "ABC", "tradesTable": {"rows": [{"date": "01/13/2024", "close": "$2.50", "volume": "1,000,000"}]}}}`, "ABC 2024-01-13 2.5 x1000000"},
	{"x.json", `{"chart": {"result": [{"meta": {"symbol": "ABC", "dataGranularity": "1d", "gmtoffset": -18000}, "timestamp": [1704205800],
		"indicators": {"quote": [{"close": [4]}], "adjclose": [{"adjclose": [2]}]}}]}}`, "ABC 2024-01-02 4 adjusted 2"},
}

func TestExports(t *testing.T) {
	for _, e := range exports {
		if got, err := read(e.name, e.text, Options{}); err != nil || got != e.want {
			t.Errorf("%q: got %q and %v, want %q", e.text, got, err, e.want)
		}
	}
}

func TestARefusalNamesItsPlaceAndItsRemedy(t *testing.T) {
	for _, c := range []struct {
		text, says string
		remedy     Options
		want       string
	}{
		{"date,close\n01/02/2024,1\n", "a.csv:2: date: \"01/02/2024\"|--date-order", Options{DateOrder: timetext.DayFirst}, "A 2024-02-01 1"},
		{"date,close\n24-01-02,1\n24-01-03,2\n", "a.csv:3: |--date-order ymd", Options{DateOrder: timetext.YearFirst}, "A 2024-01-02 1; A 2024-01-03 2"},
		{"Datum,Zuletzt\n12.01.2024,995\n15.01.2024,1.005\n", "a.csv:3: |--decimal", Options{DecimalMark: ','}, "A 2024-01-12 995; A 2024-01-15 1005"},
		{"date;close\n2024-01-02;1,234\n", "a.csv:2: |--decimal", Options{DecimalMark: ','}, "A 2024-01-02 1.234"},
		{"date,close\n2024-01-02,1x\n2024-01-03,2\n", "a.csv:2: close: \"1x\"|--skip-bad-rows", Options{SkipBadRows: true}, "A 2024-01-03 2"},
		{"date,close\n2024-02-30,1\n2024-01-03,2\n", "a.csv:2: date|--skip-bad-rows", Options{SkipBadRows: true}, "A 2024-01-03 2"},
		{text: "date,open\n2024-01-02,1\n", says: "a.csv:1: |close"},
		{text: `[{"date": "2024-01-02", "close": 1}, {"da`, says: "a.csv: record 2|cut short"},
		{text: "PK\x03\x04", says: "a.csv|save it as CSV"},
	} {
		place, remedy, _ := strings.Cut(c.says, "|")
		if _, err := read("a.csv", c.text, Options{}); err == nil || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), remedy) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.says)
		} else if got, err := read("a.csv", c.text, c.remedy); got != c.want {
			t.Errorf("%q with %+v: got %q and %v, want %q", c.text, c.remedy, got, err, c.want)
		}
	}
}

func TestAnExchangesMidnightInUTCIsADay(t *testing.T) {
	got, err := read("a.csv", "date,close\n2024-01-02T05:00:00Z,1\n2024-01-03T05:00:00Z,2\n", Options{TimeZone: time.FixedZone("", -5*3600)})
	if want := "A 2024-01-02 1; A 2024-01-03 2"; got != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func FuzzFile(f *testing.F) {
	for _, e := range exports {
		f.Add(e.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := read("a.csv", text, Options{}); err != nil && !strings.Contains(err.Error(), "a.csv") {
			t.Errorf("%v names no file", err)
		}
	})
}
