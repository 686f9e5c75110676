package bars

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/internal/testkit"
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

	{"x.csv", "TradDt,BizDt,ISIN,TckrSymb,XpryDt,FinInstrmNm,OpnPric,ClsPric,LastPric,PrvsClsgPric,SttlmPric,OpnIntrst,TtlTradgVol\n2024-01-02,2024-01-03,I,ABC,,A b,1,2,3,4,5,6,7\n", "ABC 2024-01-02 2 x7"},
	{"x.csv", "SYMBOL,SERIES,OPEN,HIGH,LOW,CLOSE,LAST,PREVCLOSE,TOTTRDQTY,TIMESTAMP\nABC,EQ,1,3,1,2,3,4,5,02-JAN-2024\n", "ABC 2024-01-02 2"},
	{"abc.csv", "timeOpen;timeClose;name;open;close;timestamp\n2024-01-02T00:00:00Z;2024-01-02T23:59:59Z;2781;1;2;2024-01-02T23:59:59Z\n", "ABC 2024-01-02T23:59:59Z 2"},
	{"abc.csv", "open_time,open,close,volume,close_time,quote_volume,taker_buy_volume\n1704189600000,1,2,3,1704193199999,4,5\n", "ABC 2024-01-02T10:00:00Z 2 x3"},
	{"abc.csv", "Date,Prev Close,Closing Price (USD),% Change,52 Week High,Avg Volume\n2024-01-02,1,2,3,4,5\n", "ABC 2024-01-02 2"},
	{"abc.csv", "t,o,h,l,c,v\n1704189600,1,3,1,2,9\n", "ABC 2024-01-02T10:00:00Z 2 x9"},
	{"abc.csv", "DATE,O,H,L,C,V\n2024-01-02,1,3,1,2,9\n", "ABC 2024-01-02 2 x9"},
	{"abc.csv", "Dates,PX_LAST,PX_VOLUME\n2024-01-02,2,9\n", "ABC 2024-01-02 2 x9"},
	{"abc.csv", "Date,Time (ET),Close\n01/16/2024,09:30,2\n", "ABC 2024-01-16T14:30:00Z 2"},
	{"abc.csv", "Time zone: Europe/Berlin\nDate,Close\n202401020930,2\n", "ABC 2024-01-02T08:30:00Z 2"},
	{"abc.csv", "Time (America/Chicago),Close\n2024-11-03 00:00,1\n2024-11-03 01:00,2\n2024-11-03 01:00,3\n", "ABC 2024-11-03T05:00:00Z 1; ABC 2024-11-03T06:00:00Z 2; ABC 2024-11-03T07:00:00Z 3"},
	{"x.json", `{"Meta Data": {"2. Symbol": "ABC", "6. Time Zone": "US/Eastern"}, "Series": {"2024-03-01 09:35:00": {"4. close": "1", "5. volume": "3"}}}`, "ABC 2024-03-01T14:35:00Z 1 x3"},
	{"x.json", `{"meta": {"symbol": "ABC", "exchange_timezone": "Asia/Tokyo"}, "values": [{"datetime": "2024-03-01 10:30:00", "close": "1"}]}`, "ABC 2024-03-01T01:30:00Z 1"},
	{"abc.json", `[{"date": "2024-01-02", "close": NaN}, {"date": "2024-01-03", "close": 1}]`, "ABC 2024-01-03 1"},

	{"x.csv", "Symbol,Date,Close\nＡＢＣ,2024-01-02,1\n", "ABC 2024-01-02 1"},
	{"x.csv", ",Symbol,Date,Close\n,ABC,2024-01-02,1\n", "ABC 2024-01-02 1"},

	{"abc.json", " \n[\n" + `{"date": "2024-01-02", "close": 1}]` + "\n" + `{"date": "2024-01-03", "close": 2}`, "ABC 2024-01-02 1; ABC 2024-01-03 2"},

	{"abc.json", `{"note": "[draft]", "t": ["2024-01-02", "2024-01-03"], "c": [1, 2]}`, "ABC 2024-01-02 1; ABC 2024-01-03 2"},
	{"abc.json", `{"columns": ["Close"], "index": ["2024-01-02", "2024-01-03"], "data": [[1], [2]]}`, "ABC 2024-01-02 1; ABC 2024-01-03 2"},

	// These have no heading.
	{"ABC-1h-2024-01-02.csv", "1704189600000000,1,3,1,2,9,1704193199999999,8.5,1\n", "ABC 2024-01-02T10:00:00Z 2 x9"},
	{"abc.csv", "2024.01.02,10:00,1,3,1,2,9\n", "ABC 2024-01-02T10:00:00Z 2 x9"},
	{"abc.csv", "20240102 100000;1;3;1;2;9\n", "ABC 2024-01-02T10:00:00Z 2 x9"},
	{"x.csv", "ABC,20240102,1,3,1,2,9\n", "ABC 2024-01-02 2 x9"},
	{"abc.json", `[[1704189600000, "1", "3", "1", "2", "9", 1704193199999]]`, "ABC 2024-01-02T10:00:00Z 2 x9"},

	{"abc.json", `{"data": {"candles": [["2024-01-02", 1, 3, 1, 2, 9]]}}`, "ABC 2024-01-02 2 x9"},

	// These have a heading that is both a field and a ticker.
	{"x.csv", "Date,AA,PX,BB\n2024-01-02,1,2,3\n", "AA 2024-01-02 1; BB 2024-01-02 3; PX 2024-01-02 2"},
	{"x.csv", "Date,AA,CLS,BB,TS\n2024-01-02,1,2,3,4\n", "AA 2024-01-02 1; BB 2024-01-02 3; CLS 2024-01-02 2; TS 2024-01-02 4"},
	{"x.csv", "Date,A,B,D,E,F,PX,SYM\n2024-01-02,,,,,1,2,3\n", "F 2024-01-02 1; PX 2024-01-02 2; SYM 2024-01-02 3"},
	{"x.csv", "Date,A,B,C,D,E,F,G,H,K,L\n2024-01-02,,,1,,,,,2,,3\n", "C 2024-01-02 1; H 2024-01-02 2; L 2024-01-02 3"},
	{"x.csv", "Date,PX.Close,AA.Close\n2024-01-02,1,2\n", "AA 2024-01-02 2; PX 2024-01-02 1"},
	{"abc.csv", "DATE,PX,VOL\n2024-01-02,1,2\n", "ABC 2024-01-02 1 x2"},
	{"abc.csv", "DATE,PX_CLOSE,PX_VOLUME\n2024-01-02,1,2\n", "ABC 2024-01-02 1 x2"},
	{"x.csv", "DATE,SYM,PX\n2024-01-02,ABC,1\n", "ABC 2024-01-02 1"},
	{"abc.csv", "date,daily_close,weekly_close\n2024-01-02,1,2\n", "ABC 2024-01-02 1"},
	{"x.csv", "Date,AA,MAX,MIN\n2024-01-02,1,2,3\n", "AA 2024-01-02 1; MAX 2024-01-02 2; MIN 2024-01-02 3"},
	{"abc.csv", "date,spot_close\n2024-01-02,1\n", "ABC 2024-01-02 1"},
	{"abc.csv", "Date,ISIN,Close\n2024-01-02,US0000000001,1\n2024-01-03,US0000000001,2\n", "ABC 2024-01-02 1; ABC 2024-01-03 2"},

	// These have columns for each symbol.
	{"x.csv", "Date,BAC,C,V\n2024-01-02,1,2,\n2024-01-03,4,5,6\n", "BAC 2024-01-02 1; C 2024-01-02 2; BAC 2024-01-03 4; C 2024-01-03 5; V 2024-01-03 6"},
	{"x.csv", ",HD,LOW,^GSPC,7203.T\n2024-01-02,1,2,3,4\n", "7203.T 2024-01-02 4; HD 2024-01-02 1; LOW 2024-01-02 2; ^GSPC 2024-01-02 3"},
	{"x.csv", "Date,BAC,C,V,Notes\n2024-01-02,1,2,3,x\n", "BAC 2024-01-02 1; C 2024-01-02 2; V 2024-01-02 3"},
	{"abc.csv", "t,c,v\n2024-01-02,1,2\n", "ABC 2024-01-02 1 x2"},
	{"x.csv", "observation_date,SP500\n2024-01-02,1\n", "SP500 2024-01-02 1"},
	{"x.csv", "Price,Close,Close,Volume,Volume\nTicker,A,B,A,B\nDate,,,,\n2024-01-02,1,2,3,4\n", "A 2024-01-02 1 x3; B 2024-01-02 2 x4"},
	{"x.csv", "Ticker,A,A,B,B\nPrice,Close,Volume,Close,Volume\nDate,,,,\n2024-01-02,1,2,3,4\n", "A 2024-01-02 1 x2; B 2024-01-02 3 x4"},
	{"x.csv", ",Close,Close\n,A,B\nDate,,\n2024-01-02,1,2\n", "A 2024-01-02 1; B 2024-01-02 2"},
	{"x.csv", ",AA,,BB,\nDate,Open,Close,Open,Close\n2024-01-02,1,2,3,4\n", "AA 2024-01-02 2; BB 2024-01-02 4"},
	{"x.csv", "Price,Close\nTicker,A,B\nDate\n2024-01-02,1,2\n", "A 2024-01-02 1; B 2024-01-02 2"},
	{"NYSE_ABC, 1D.csv", "Start Date,1/2/2024\n\nDate,Time,AM/PM,PX_LAST\n2-January-2024,1:30,PM,2\n", "ABC 2024-01-02T13:30:00Z 2"},
	{"x.csv", "Index,AA.Close,AA.Adjusted,BB.Close\n2024-01-02,1,2,3\n", "AA 2024-01-02 1 adjusted 2; BB 2024-01-02 3"},
	{"x.csv", "Date,Close_AA,Close_BB\n2024-01-02,1,2\n", "AA 2024-01-02 1; BB 2024-01-02 2"},
	{"x.csv", "date,aapl_close,aapl_volume,msft_close\n2024-01-02,1,2,3\n", "AAPL 2024-01-02 1 x2; MSFT 2024-01-02 3"},
	{"x.csv", "date,close_aapl,close_msft\n2024-01-02,1,2\n", "AAPL 2024-01-02 1; MSFT 2024-01-02 2"},
	{"x.csv", "Date,Close,Close\nDate,A,B\n2024-01-02,1,2\n", "A 2024-01-02 1; B 2024-01-02 2"},
	{"x.json", `[{"Date": "2024-01-02", "BAC": 1, "C": 2}]`, "BAC 2024-01-02 1; C 2024-01-02 2"},
	{"x.json", `{"BAC": {"1704153600000": 1}, "C": {"1704153600000": 2}}`, "BAC 2024-01-02 1; C 2024-01-02 2"},
}

func TestExports(t *testing.T) {
	for _, e := range exports {
		if got, err := read(e.name, e.text, Options{}); err != nil || got != e.want {
			t.Errorf("%q: got %q and %v, want %q", e.text, got, err, e.want)
		}
	}
}

func choose(choices ...string) (o Options) {
	for _, choice := range choices {
		_ = o.Columns.Set(choice) // each has its equals sign
	}
	return o
}

func TestARefusalNamesItsPlaceAndItsRemedy(t *testing.T) {
	for _, c := range []struct {
		text, says string
		remedy     Options
		want       string
	}{
		{"date,close\n01/02/2024,1\n", "a.csv:2: date: \"01/02/2024\"|--date-order", Options{DateOrder: timetext.DayFirst}, "A 2024-02-01 1"},
		{"date,close\n24-01-02,1\n24-01-03,2\n", "a.csv:2: |mdy, dmy or ymd", Options{DateOrder: timetext.YearFirst}, "A 2024-01-02 1; A 2024-01-03 2"},
		{"Datum,Zuletzt\n12.01.2024,995\n15.01.2024,1.005\n", "a.csv:3: |--decimal", Options{DecimalMark: ','}, "A 2024-01-12 995; A 2024-01-15 1005"},
		{"date;close\n2024-01-02;1,234\n", "a.csv:2: |--decimal", Options{DecimalMark: ','}, "A 2024-01-02 1.234"},
		{"date,close\n2024-01-02,1x\n2024-01-03,2\n", "a.csv:2: close: \"1x\"|--skip-bad-rows", Options{SkipBadRows: true}, "A 2024-01-03 2"},
		{"date,close\n2024-02-30,1\n2024-01-03,2\n", "a.csv:2: date|--skip-bad-rows", Options{SkipBadRows: true}, "A 2024-01-03 2"},
		{"date,close\n24/01/02,1\n24/01/03,2\n", "a.csv:3: |ymd", Options{DateOrder: timetext.YearFirst}, "A 2024-01-02 1; A 2024-01-03 2"},
		{"Date,C,V\n2024-01-02,1,2\n", "a.csv:2: |--column close=C", choose("close=C"), "A 2024-01-02 1 x2"},
		{"Date,C,V\n2024-01-02,1,2\n", "a.csv:2: |--column 'close=*'", choose("close=*"), "C 2024-01-02 1; V 2024-01-02 2"},
		{"date,bac,c\n2024-01-02,1,2\n", "a.csv:2: |--column close=c", choose("close=*"), "BAC 2024-01-02 1; C 2024-01-02 2"},
		{"Date,Apples,Pears\n2024-01-02,1,2\n", "a.csv:1: |--column 'close=*'", choose("close=*"), "APPLES 2024-01-02 1; PEARS 2024-01-02 2"},
		{"Date,Bid Close,Ask Close\n2024-01-02,1,2\n", "a.csv:2: |--column 'close=Bid Close'", choose("close=Bid Close"), "A 2024-01-02 1"},
		{"Date,Close,Close\n2024-01-02,1,2\n", "a.csv:2: |--column close=3", choose("close=3"), "A 2024-01-02 2"},
		{"Tag,NAV\n020124,1\n", "a.csv:1: |--column date=NAME --column close=NAME", choose("date=Tag:DDMMYY", "close=nav"), "A 2024-01-02 1"},
		{"2024-01-02,7\n2024-01-03,8\n", "a.csv:1: |--column date=NAME", choose("date=1", "close=2"), "A 2024-01-02 7; A 2024-01-03 8"},
		{"2024-01-02,1,1,1,1\n2024-01-03,1,3,2,1.5\n", "a.csv:2: |another order", choose("date=1", "close=5"), "A 2024-01-02 1; A 2024-01-03 1.5"},
		{"date,close\n63158400000,1\n", "a.csv:2: |not plausible", choose("date=date:ms"), "A 1972-01-02 1"},
		{"date,close\n2024-01-02 10:00 CST,1\n", "a.csv:2: |--time-zone", Options{TimeZone: time.FixedZone("CST", 8*3600)}, "A 2024-01-02T02:00:00Z 1"},
		{"Date,AA,PX\n2024-01-02,1,2\n", "a.csv:2: |--column close=PX", choose("close=*"), "AA 2024-01-02 1; PX 2024-01-02 2"},
		{"DATE,PX,QTY,CCY\n2024-01-02,1,2,3\n", "a.csv:2: |--column close=PX", choose("close=PX"), "A 2024-01-02 1"},
		{"date,aa,px\n2024-01-02,1,2\n", "a.csv:2: |--column close=px", choose("close=px"), "A 2024-01-02 2"},
		{"date,bid_close,ask_close\n2024-01-02,1,2\n", "a.csv:2: |--column close=bid_close", choose("close=bid_close"), "A 2024-01-02 1"},
		{"#RIC,Date,Close\nAA.N,2024-01-02,1\nBB.O,2024-01-03,2\n", "a.csv:3: |--column 'symbol=#RIC'", choose("symbol=#RIC"), "AA.N 2024-01-02 1; BB.O 2024-01-03 2"},
		{"Date,isin_code,Close\n2024-01-02,US01,1\n2024-01-03,US02,2\n", "a.csv:3: |--column symbol= if", choose("symbol="), "A 2024-01-02 1; A 2024-01-03 2"},
		{"Date,Time,UTC Time,Close\n2024-01-02,19:30,00:30,1\n", "a.csv:2: |different time zones", Options{TimeZone: time.FixedZone("", -5*3600)}, "A 2024-01-03T00:30:00Z 1"},
		{`[["2024-01-02",1,1,1,1],["2024-01-03",1,3,2,1.5]]`, "a.csv: record 2: |another order", choose("date=1", "close=5"), "A 2024-01-02 1; A 2024-01-03 1.5"},
		{`{"r": {"pair": {"id": "X"}, "candles": [{"time": "2024-01-02", "mid": {"c": 1}}]}}`, "a.csv: record 1: |--column date=NAME", choose("close=mid.c", "symbol=r.pair.id"), "X 2024-01-02 1"},
		{`{"r": [{"at": {"day": "2024-01-02"}, "ohlc": [1, 3, 1, 2]}]}`, "a.csv: record 1: |--column date=NAME", choose("date=r[].at.day", "close=ohlc[3]"), "A 2024-01-02 2"},
		{text: "date,open\n2024-01-02,1\n", says: "a.csv:1: |close"},
		{text: `[{"date": "2024-01-02", "close": 1}, {"da`, says: "a.csv: record 2|cut short"},
		{text: "PK\x03\x04", says: "a.csv|damaged zip"},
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

// readAll returns a file's bars, and its notes.
func readAll(t *testing.T, text string) (all []market.Bar, notes string) {
	r, err := NewReader("a.csv", strings.NewReader(text), Options{})
	testkit.Must(t, err)
	defer r.Close()
	for {
		var bar market.Bar
		err := r.Next(&bar)
		if errors.Is(err, io.EOF) {
			return all, strings.Join(r.Notes(), "\n")
		}
		testkit.Must(t, err)
		all = append(all, bar)
	}
}

func TestAGuessIsNoted(t *testing.T) {
	for text, want := range map[string]string{
		"2024-01-02,1,3,1,2,9":       "it has no heading",
		`[["2024-01-02",1,3,1,2,9]]`: "it has no heading",

		"Kennung,Date,Close\nAA,2024-01-02,1\nBB,2024-01-03,2": `"Kennung" changes from "AA" to "BB"; give --column symbol=Kennung`,
	} {
		if _, notes := readAll(t, text); !strings.Contains(notes, want) {
			t.Errorf("%q: got %q, want %q", text, notes, want)
		}
	}
}

func TestASplitMayBeARatio(t *testing.T) {
	for cell, want := range map[string]string{"4": "4", "4:1": "4", "3 : 2": "1.5", "1-for-10": "0.1", "1:1": "none"} {
		bars, _ := readAll(t, "date,close,split\n2024-01-02,1,"+cell)
		got := "none"
		if split, given := bars[0].Split.Get(); given {
			got = split.String()
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", cell, got, want)
		}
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
