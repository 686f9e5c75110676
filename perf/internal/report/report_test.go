package report

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/perf/internal/trial"
)

// add gives a system a run of one second, in which every update took as long.
func add(s *System, rate float64, updates int64, latency time.Duration) {
	result := trial.Result{Elapsed: time.Second, AckLatency: load.NewHistogram(), Cores: 0.5, PeakBytes: 64e6}
	result.AckLatency.Record(latency, updates)
	s.Add(trial.Trial{Rate: rate, Duration: time.Second}, result)
}

func example() *Report {
	quick, slow, broken := &System{Name: "quick"}, &System{Name: "slow"}, &System{Name: "broken"}
	for _, latency := range []time.Duration{300 * time.Microsecond, 100 * time.Microsecond, 200 * time.Microsecond} {
		add(quick, 1000, 1000, latency)
		add(quick, 50_000, 50_000, 2*latency)
		add(slow, 50_000, 2000, time.Second)
	}
	add(slow, 1000, 1000, 800*time.Microsecond)
	add(slow, 1000, 1000, 800*time.Microsecond)
	add(slow, 1000, 500, 800*time.Microsecond)
	add(quick, trial.FlatOut, 123_456, time.Second)
	add(slow, trial.FlatOut, 2000, time.Second)
	broken.AddFailure(1000, errors.New("1 lost"))
	return &Report{
		Rates: []float64{50_000, 1000, trial.FlatOut}, Baseline: "quick",
		Systems: []*System{quick, slow, broken, {Name: "absent", Missing: "it is not installed"}},
	}
}

func TestTheTableGivesNoFigureThatWasNotMeasured(t *testing.T) {
	var table strings.Builder
	if err := example().WriteTable(&table); err != nil {
		t.Fatal(err)
	}
	want := `
50,000 a second
system  p50 µs            ratio  p99 µs            ratio  cores  MB
quick   400 (200 to 600)  1.00   400 (200 to 600)  1.00   0.50   64
slow    -                 -      -                 -      0.50   64  not sustained: took 2,000 a second
broken  -                 -      -                 -      -      -   not run
absent  -                 -      -                 -      -      -   missing

1,000 a second
system  p50 µs            ratio  p99 µs            ratio  cores  MB
quick   200 (100 to 300)  1.00   200 (100 to 300)  1.00   0.50   64
slow    800               4.00   800               4.00   0.50   64  fell behind in 1 of 3 runs
broken  -                 -      -                 -      -      -   failed in 1 of 1 runs
absent  -                 -      -                 -      -      -   missing

flat out
system  updates/s  ratio   cores  MB
quick   123,000    1.00    0.50   64
slow    2,000      0.0162  0.50   64
broken  -          -       -      -   not run
absent  -          -       -      -   missing
`
	if !strings.Contains(table.String(), want) {
		t.Errorf("got:\n%s", &table)
	}
}

func TestPlotsHaveOnlyWhatWasSustained(t *testing.T) {
	r := example()
	if lines := r.percentilePlot(50_000).Lines; len(lines) != 1 || lines[0].Name != "quick" {
		t.Errorf("by percentile: got %+v", lines)
	}
	lines := r.loadPlot().Lines
	if len(lines) != 2 || len(lines[0].Points) != 2 || len(lines[1].Points) != 1 {
		t.Fatalf("by load: got %+v", lines)
	}
	if low, high := lines[0].Points[0], lines[0].Points[1]; low.X <= 0 || low.X >= high.X || high.X >= 1 || low.Latency != 200*time.Microsecond {
		t.Errorf("got points %+v and %+v", low, high)
	}
}

func TestSavedFilesCanBeReadBack(t *testing.T) {
	dir := t.TempDir()
	if err := example().Save(dir); err != nil {
		t.Fatal(err)
	}
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	for _, name := range []string{"p99-by-load.svg", "percentiles-at-1000.svg", "percentiles-at-50000.svg"} {
		if svg := read(name); xml.Unmarshal(svg, new(struct{})) != nil || strings.Contains(string(svg), "NaN") {
			t.Errorf("%s is not sound:\n%s", name, svg)
		}
	}
	var r Report
	if err := json.Unmarshal(read("results.json"), &r); err != nil {
		t.Fatal(err)
	}
	var outcomes []Outcome
	for _, s := range r.Systems {
		if l := s.loadAt(50_000); l != nil {
			outcomes = append(outcomes, l.Outcome)
		}
	}
	if !slices.Equal(outcomes, []Outcome{Sustained, Overloaded}) || r.Failures() != 1 || r.Systems[3].Loads != nil {
		t.Errorf("got outcomes %v, and %d failures", outcomes, r.Failures())
	}
}

func TestSpreadOfAnEvenNumber(t *testing.T) {
	if got := SpreadOf([]int{4, 1, 9, 2}, func(n int) int { return n }).String(); got != "4 (1 to 9)" {
		t.Errorf("got %s", got)
	}
}

func TestNumbersKeepThreeDigits(t *testing.T) {
	for x, want := range map[float64]string{0: "0", 0.012345: "0.0123", 1: "1.00", 86: "86.0", 999.9: "1,000", 4_856_789: "4,860,000"} {
		if got := Number(x); got != want {
			t.Errorf("%v: got %s, want %s", x, got, want)
		}
	}
}
