package table_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/tandem-platform/tandem/apps/internal/table"
)

var columns = []table.Column{{Names: []string{"vehicle_id", "id"}}, {Names: []string{"lat"}}}

func read(text string) string {
	rows, err := table.NewReader("f.csv", strings.NewReader(text), columns)
	var got []string
	for err == nil || errors.As(err, new(*table.RowError)) && rows != nil {
		var cells []string
		if cells, err = rows.Next(); err == nil {
			got = append(got, fmt.Sprintf("%q", cells))
		} else if errors.As(err, new(*table.RowError)) {
			got = append(got, err.Error())
		}
	}
	if !errors.Is(err, io.EOF) {
		got = append(got, err.Error())
	}
	return strings.Join(got, " ")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean, want = "vehicle_id,note,lat\na,x,1\nb,,2\n", `["a" "1"] ["b" "2"]`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		clean, "\ufeff" + clean, utf16, strings.TrimSpace(clean), clean + "\x1a",
		strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, ",", "\t"), strings.ReplaceAll(clean, ",", " | "), "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"Fleet \"export,,\n\n,,\n" + clean + ",,\n\n",
		"LAT (°),ID,Vehicle Id\n1,9,a\nLAT (°),ID,Vehicle Id\n2,9,b,,\n",
		"\"vehicle_id\", \"note\",lat\n\"a\",\"two,\n\"\"lines\"\"\",1\nb,5\" wide,2\n",
	} {
		if got := read(text); got != want {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestABadRowCostsOnlyItself(t *testing.T) {
	for text, want := range map[string]string{
		"id,lat\na\nb,2":                        `f.csv:2: the row has 1 cells, and the heading 2 ["b" "2"]`,
		"id,lat\na,1,5\nb,2":                    `f.csv:2: the row has 3 cells, and the heading 2 ["b" "2"]`,
		"id,lat\n\"a,1\nb,2\n\"c\",3":           `f.csv:2: a quoted cell is not closed ["b" "2"] ["c" "3"]`,
		"title\nid,height\na,1":                 "f.csv:2: the heading row needs a column named lat",
		"":                                      "f.csv has no rows",
		"id,lat\n" + strings.Repeat("x", 2<<20): "f.csv:2: the line is over the limit of 1 MiB",
	} {
		if got := read(text); got != want {
			t.Errorf("%.40q gives %s, want %s", text, got, want)
		}
	}
}

func TestTimes(t *testing.T) {
	want := time.Date(2016, 2, 17, 18, 5, 0, 0, time.UTC)
	for _, cell := range []string{
		"2016-02-17T12:05:00-06:00", "2016-02-17 18:05:00", "2016-02-17t18:05z", "2016-02-17 23:35:00.000 +0530", "2016-02-17 12:05:00-06",
		"2016/2/17 6:05 PM", "17.02.2016 18:05", "17/02/16 18:05", "2/17/2016 6:05:00 pm", "17-FEB-2016 18:05 UTC", "Feb 17, 2016, 6:05 PM",
		"Wed, 17 Feb 2016 18:05:00 GMT", "20160217T180500Z", "20160217180500", "1455732300", "1455732300.0", "1455732300000", "1455732300000000000",
	} {
		if got, err := new(table.Times).Parse(cell); err != nil || !got.Equal(want) {
			t.Errorf("%s gives %v, error %v", cell, got, err)
		}
	}
	for _, cell := range []string{"", "2016-02-17", "18:05", "2016-02-30 10:00", "2016-02-17 25:00", "1.45573E+09", "42417.7534", "2016-02-17 18:05 CST", "01/02/2016 10:00"} {
		if got, err := new(table.Times).Parse(cell); err == nil {
			t.Errorf("%s gives %v", cell, got)
		}
	}
}

func TestDayNumbers(t *testing.T) {
	times := table.Times{AllowDayNumbers: true}
	for cell, want := range map[string]string{"42417.75347": "2016-02-17T18:05:00Z", "42417,753478009259": "2016-02-17T18:05:00.5Z"} {
		if got, err := times.Parse(cell); err != nil || got.Format(time.RFC3339Nano) != want || !times.DayNumbers {
			t.Errorf("%s gives %v, error %v", cell, got, err)
		}
	}
}

func TestTextIsNotAFormula(t *testing.T) {
	for cell, want := range map[string]string{"=1+1": "'=1+1", "@x": "'@x", "-7": "-7", "-a": "'-a", "a=b": "a=b", "": ""} {
		if got := table.Text(cell); got != want {
			t.Errorf("%q gives %q", cell, got)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add("id;lat\n\"a\n\";17.02.2016 18:05\n")
	f.Fuzz(func(t *testing.T, text string) {
		if read(text) != read(text) { //nolint:staticcheck // two readings
			t.Error("two readings differ")
		}
		if at, err := new(table.Times).Parse(text); err == nil && at.Year() > 10_000 {
			t.Errorf("%q gives %v", text, at)
		}
	})
}
