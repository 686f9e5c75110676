package trial

import (
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/load"
)

func TestKeptUp(t *testing.T) {
	for name, c := range map[string]struct {
		rate    float64
		acked   int64
		elapsed time.Duration
		want    bool
	}{
		"on time":                    {1000, 10_000, 10 * time.Second, true},
		"waiting for a last commit":  {1000, 10_000, 10300 * time.Millisecond, true},
		"holding the generator back": {1000, 9000, 10 * time.Second, false},
		"left with a queue":          {1000, 10_000, 12 * time.Second, false},
		"flat out":                   {FlatOut, 1, time.Minute, true},
	} {
		result := Result{Elapsed: c.elapsed, AckLatency: load.NewHistogram()}
		result.AckLatency.Record(time.Millisecond, c.acked)
		if got := (Trial{Rate: c.rate, Duration: 10 * time.Second}).KeptUp(result); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
