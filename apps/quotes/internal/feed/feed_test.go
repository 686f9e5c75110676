package feed

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/internal/extsort"
	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
)

func list(f *Feed, files ...string) (rows []string, err error) {
	defer f.Close()
	for i, text := range files {
		if err := f.Add(fmt.Sprint(i, ".csv"), strings.NewReader("date,symbol,close\n"+text), func() {}); err != nil {
			return nil, err
		}
	}
	err = f.Each(func(b *market.Bar) error {
		rows = append(rows, fmt.Sprintf("%s,%v,%v\n", market.AppendDate(nil, b.Time, b.Daily), b.Symbol, b.Close))
		return nil
	})
	return rows, err
}

func TestAnyOrderIsSortedInAnyMemory(t *testing.T) {
	var want []string
	for year := 1960; year < 1980; year++ {
		for _, symbol := range []string{"A", "AA", "B"} {
			want = append(want, fmt.Sprintf("%d-01-13,%s,%[1]d\n", year, symbol))
		}
	}
	for _, limit := range []int{0, 1, 500} {
		rows := slices.Clone(want)
		rand.New(rand.NewPCG(1, uint64(limit))).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		f := &Feed{sorter: extsort.Sorter{RunBytes: limit}}
		if got, err := list(f, strings.Join(rows[:40], ""), strings.Join(rows[30:], "")); err != nil || !slices.Equal(got, want) || !strings.HasPrefix(f.Notes[1], "10 bars were skipped") {
			t.Errorf("with %d bytes: got %q, %q, %v", limit, got, f.Notes, err)
		}
	}
}

func TestADaysBarComesAfterItsMinutes(t *testing.T) {
	got, err := list(new(Feed), "2024-01-02,A,1\n", "2024-01-03T00:00:00Z,B,3\n2024-01-02T23:59:00Z,B,2\n")
	if want := "2024-01-02T23:59:00Z,B,2\n2024-01-02,A,1\n2024-01-03T00:00:00Z,B,3\n"; err != nil || strings.Join(got, "") != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBarsThatDisagreeAreBothNamed(t *testing.T) {
	if _, err := list(new(Feed), "2024-01-02,A,1\n", "\n2024-01-02,A,2\n"); err == nil || !strings.Contains(err.Error(), "1.csv:3") || !strings.Contains(err.Error(), "0.csv:2") {
		t.Errorf("got %v", err)
	}
}
