package admin_test

import (
	"testing"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
)

func TestAQuantileIsOfTheTimesSinceACopy(t *testing.T) {
	var h admin.Histogram
	for range 1000 {
		h.Observe(time.Microsecond)
	}
	earlier := h
	if got, found := h.Quantile(0.5, earlier); found {
		t.Errorf("no times have a median of %v", got)
	}
	for _, took := range []time.Duration{1500 * time.Microsecond, 2 * time.Millisecond, 3 * time.Millisecond, time.Hour} {
		h.Observe(took)
	}
	for q, want := range map[float64]time.Duration{0.25: 1500 * time.Microsecond, 0.5: 2 * time.Millisecond, 0.75: 5 * time.Millisecond, 0.99: 10 * time.Second} {
		if got, _ := h.Quantile(q, earlier); got != want {
			t.Errorf("quantile %v is %v, want %v", q, got, want)
		}
	}
}
