package table_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tandem-platform/tandem/apps/internal/table"
)

// read gives the cells under vehicle_id, or else id, and lat.
func read(text string) string {
	var id, lat int
	rows, err := table.NewReader("f.csv", strings.NewReader(text), "", func(row []string) ([]string, error) {
		find := func(name string) int {
			return slices.IndexFunc(row, func(cell string) bool { return table.Fold(cell) == name })
		}
		if id, lat = find("vehicleid"), find("lat"); id < 0 {
			id = find("id")
		}
		if id < 0 {
			return nil, &table.Lack{Count: 2, Message: "no id"}
		} else if lat < 0 {
			return nil, &table.Lack{Count: 1, Message: "no lat"}
		}
		return slices.Clone(row), nil
	})
	if err != nil {
		return err.Error()
	}
	defer rows.Close()
	rows.Needs = max(id, lat) + 1
	var got []string
	for err == nil || errors.As(err, new(*table.RowError)) {
		var cells []string
		if cells, err = rows.Next(); err == nil {
			got = append(got, fmt.Sprintf("[%q %q]", strings.TrimSpace(cells[id]), strings.TrimSpace(cells[lat])))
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
		"title\nid,height\na,1":                 "f.csv:2: no lat",
		"":                                      "f.csv has no rows",
		"id,lat\n" + strings.Repeat("x", 2<<20): "f.csv:2: the line is over the limit of 1 MiB",
	} {
		if got := read(text); got != want {
			t.Errorf("%.40q gives %s, want %s", text, got, want)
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
	})
}

func FuzzDecimalAgreesWithStrconv(f *testing.F) {
	for _, cell := range []string{"-97.743061", "0.1", ".5", "5.", "-", ".", "1.2.3", "999999999999999", "0.0000000000001", "-0"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		got, err := table.Decimal(cell)
		want, notNumber := strconv.ParseFloat(cell, 64)
		if isPlain := !strings.ContainsFunc(cell, func(r rune) bool { return r != '.' && (r < '0' || r > '9') }); isPlain && (err == nil) != (notNumber == nil) || err == nil && notNumber == nil && got != want {
			t.Errorf("%q gives %v, error %v; want %v", cell, got, err, want)
		}
	})
}
