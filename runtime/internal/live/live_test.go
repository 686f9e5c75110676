package live_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/depot/later"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/live"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/runtime/state"
)

const bins = 5000

func newDepot(t testing.TB) *engine.Engine {
	e, err := engine.New(later.New().Bind(), engine.Config{
		RecordBytes: 1 << 30, Log: slog.New(slog.DiscardHandler), Elapsed: func() time.Duration { return 0 }, Overdue: func() bool { return false },
	})
	testkit.Must(t, err)
	e.Lead()
	testkit.Must(t, e.RunLocal(func(tx *txn.Tx) error {
		depot := later.State((*app.Tx)(tx))
		for i := range bins {
			bin, _ := depot.Bins().GetOrAdd(fmt.Sprint(i))
			bin.SetTotal(int64(i - 2))
		}
		bin, _ := depot.Archive().GetOrAdd("a/b")
		bin.SetTotal(-7)
		bin.SetSize(state.Some(later.SizeLarge))
		bin.SetTag(later.Tag{Label: "x y"})
		bin.Parts().Push().Marks().Add(9)
		return nil
	}, false))
	return e
}

func search(e *engine.Engine, path string, where ...string) (lines []string, err error) {
	pattern, err := live.Parse(e.Model(), path, where)
	for from := uint64(0); err == nil; {
		rows, next, err := pattern.Find(&e.State().Store, from, 100)
		for _, row := range rows {
			lines = append(lines, row.Path+" "+string(row.Value))
		}
		if from = next; err != nil || next == 0 {
			return lines, err
		}
	}
	return nil, err
}

func TestSearches(t *testing.T) {
	e := newDepot(t)
	for query, want := range map[string]string{
		"bins/*/total;total<0":                 "bins/0/total -2|bins/1/total -1",
		"bins/*/name;total >= 4996;name!=4998": `bins/4999/name "4999"`,
		"bins/17/total":                        "bins/17/total 15",
		"bins/nobody":                          "",
		"archive/*/total;tag.label=x y":        "archive/a%2Fb/total -7",
		"archive/*/size;size=large":            `archive/a%2Fb/size "large"`,
		"archive/*/size;size=null":             "",
		"bins/*/size;size>=small":              "",
		"bins/3/size;size!=small":              "bins/3/size null",
		"archive/a%2Fb/parts/*/marks;key=9":    "archive/a%2Fb/parts/#0/marks/9 9",
		"bins/*/parts/*/marks":                 "",
		"":                                     ` {"stamps":0}`,

		"bin":                 `has no field "bin"`,
		"bins/*/parts/0":      "give * in place",
		"bins/*/total/x":      "cannot go inside",
		"bins;totl<0":         `did you mean "total"`,
		"bins;total<many":     "want a whole number",
		"bins;tag=x":          "cannot be compared",
		"bins;total is small": "write a field",
	} {
		parts := strings.Split(query, ";")
		lines, err := search(e, parts[0], parts[1:]...)
		if err == nil && strings.Join(lines, "|") != want || err != nil && (want == "" || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gives %.300q, error %v; want %s", query, lines, err, want)
		}
	}
	if lines, err := search(e, "bins"); len(lines) != bins || err != nil {
		t.Errorf("found %d bins, error %v", len(lines), err)
	}
}

func FuzzSearch(f *testing.F) {
	f.Add("archive/*/parts/*/marks", "key>=9")
	f.Add("bins/7", `tag.label!="x"`)
	e := newDepot(f)
	f.Fuzz(func(t *testing.T, path, condition string) {
		if _, err := live.Parse(e.Model(), path, []string{condition}); err == nil {
			_, err := search(e, path, condition)
			testkit.Must(t, err)
		}
	})
}
