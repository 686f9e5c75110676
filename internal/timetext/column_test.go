package timetext_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/tandem-platform/tandem/internal/timetext"
)

func TestCells(t *testing.T) {
	want := time.Date(2016, 2, 17, 18, 5, 0, 0, time.UTC)
	for _, cell := range []string{
		"2016-02-17T12:05:00-06:00", "2016-02-17 18:05:00", "2016-02-17t18:05z", "2016-02-17 23:35:00.000 +0530", "2016-02-17 12:05:00-06",
		"2016/2/17 6:05 PM", "17.02.2016 18:05", "17/02/16 18:05", "2/17/2016 6:05:00 pm", "17-FEB-2016 18:05 UTC", "Feb 17, 2016, 6:05 PM",
		"Wed, 17 Feb 2016 18:05:00 GMT", "20160217T180500Z", "20160217180500", "1455732300", "1455732300.0", "1455732300000", "1455732300000000000",
		"201602171805", "20160217180500000", "20160217_180500", "02/17/2016 1:05:00 PM EST", "2016-02-17 19:05 Europe/Berlin", "2016-02-17T19:05+01:00[Europe/Berlin]",
		"2016-02-17 13:05:00 -0500 EST", "Feb 17, 2016 at 1:05 PM ET",
	} {
		if got, err := new(timetext.Column).Parse(cell); err != nil || !got.Equal(want) {
			t.Errorf("%s gives %v, error %v", cell, got, err)
		}
	}
	for _, cell := range []string{"", "2016-02-17", "18:05", "2016-02-30 10:00", "2016-02-17 25:00", "1.45573E+09", "42417.7534", "2016-02-17 18:05 CST", "01/02/2016 10:00", "16-02-17 18:05", "2016-03-13 02:30 America/Chicago", "2016-02-17 18:05 ../x"} {
		if got, err := new(timetext.Column).Parse(cell); err == nil {
			t.Errorf("%s gives %v", cell, got)
		}
	}
}

func TestDayNumbers(t *testing.T) {
	times := timetext.Column{AllowDayNumbers: true}
	for cell, want := range map[string]string{"42417.75347": "2016-02-17T18:05:00Z", "42417,753478009259": "2016-02-17T18:05:00.5Z"} {
		if got, err := times.Parse(cell); err != nil || got.Format(time.RFC3339Nano) != want || !times.DayNumbers {
			t.Errorf("%s gives %v, error %v", cell, got, err)
		}
	}
}

// Each column is read through, and then its first cell again.
func TestAColumnIsJudgedAsAWhole(t *testing.T) {
	for column, want := range map[string]string{
		"01/02/2024 10:00|01/13/2024 10:00": "2024-01-02",
		"14-03-24 10:00|15-03-24 10:00":     "2024-03-14",
		"24-03-14 10:00|24-03-15 10:00":     "ambiguous",
		"24/03/14 10:00|24/03/15 10:00":     "ambiguous",
		"03-01-24 10:00|03-13-24 10:00":     "2024-03-01",
		"199411200000":                      "1994-11-20",
		"2024031408":                        "2024-03-14",
		"199411200000|199497600000":         "is not a time",
		"199497600000|199411200000":         "1976-04-28",
		"2403140805":                        "would be in 2046",
		"20240314":                          "would be in 1970",
	} {
		times := timetext.Column{Earliest: 1971}
		cells := strings.Split(column, "|")
		got := ""
		for _, cell := range append(cells, cells[0]) {
			at, err := times.Parse(cell)
			if got = at.Format(time.DateOnly); errors.Is(err, timetext.ErrAmbiguous) {
				got = "ambiguous"
			} else if err != nil {
				got = err.Error()
				break
			}
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", column, got, want)
		}
	}
}

func TestRowsAreFollowedThroughTheRepeatedHour(t *testing.T) {
	type row struct {
		series string
		at     time.Time
	}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		zone, change := "America/Chicago", time.Date(2024, 11, 3, 7, 0, 0, 0, time.UTC)
		if random.IntN(2) == 0 {
			zone, change = "Europe/Berlin", time.Date(2024, 10, 27, 1, 0, 0, 0, time.UTC)
		}
		location, err := time.LoadLocation(zone)
		if err != nil {
			t.Fatal(err)
		}
		var rows []row
		for _, series := range []string{"a", "b", "c"} {
			longest := []int{30, 600, 3000}[random.IntN(3)]
			for at := change.Add(-4 * time.Hour); at.Before(change.Add(4 * time.Hour)); at = at.Add(time.Duration(random.IntN(longest)) * time.Second) {
				rows = append(rows, row{series, at})
			}
		}
		if random.IntN(2) == 0 {
			slices.SortStableFunc(rows, func(a, b row) int { return a.at.Compare(b.at) })
		}
		if random.IntN(2) == 0 {
			slices.Reverse(rows)
		}
		times := timetext.Column{Zone: location}
		for _, r := range rows {
			at, err := times.Parse(r.at.In(location).Format(time.DateTime))
			if got := times.Follow(r.series, at); err != nil || !got.Equal(r.at) {
				t.Fatalf("seed %d: got %v, want %v; error %v", seed, got.UTC(), r.at, err)
			}
		}
	}
}

func FuzzColumn(f *testing.F) {
	f.Add("24-03-14 1:05 PM EST", "1710403500", "Europe/Berlin", "")
	f.Add("140324", "45000.25", "UTC+2", "DDMMYY")
	f.Fuzz(func(t *testing.T, first, second, zone, format string) {
		times := timetext.Column{Format: format, AllowDayNumbers: true, Earliest: 1990}
		for _, cell := range []string{first, second, timetext.Join(first, second)} {
			at, err := times.ParseIn(cell, zone)
			if moved := times.Follow("", at).Sub(at).Abs(); err == nil && moved != 0 && moved != time.Hour {
				t.Errorf("%q was moved by %v", cell, moved)
			}
		}
	})
}
