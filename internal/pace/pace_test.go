package pace_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
)

func TestBackoffDoublesUntilItIsReset(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backoff := pace.Backoff{First: time.Second, Longest: 10 * time.Second, ResetAfter: time.Minute}
		expect := func(limits ...int) {
			t.Helper()
			for _, seconds := range limits {
				began := time.Now()
				err := backoff.Wait(t.Context())
				if took, limit := time.Since(began), time.Duration(seconds)*time.Second; err != nil || took < limit/2 || took > limit {
					t.Errorf("waited %v, error %v; want half of %v or more, up to it", took, err, limit)
				}
			}
		}
		expect(1, 2, 4, 8, 10, 10)
		time.Sleep(time.Minute)
		expect(10)
		time.Sleep(time.Minute + 1)
		expect(1, 2)
		backoff.Reset()
		expect(1)
	})
}

func TestClientsDoNotRetryInStep(t *testing.T) {
	delays := map[time.Duration]bool{}
	for range 100 {
		backoff := pace.Backoff{First: time.Second, Longest: time.Second}
		delays[backoff.Next()] = true
	}
	if len(delays) < 90 {
		t.Errorf("100 clients have only %d delays", len(delays))
	}
}

func TestWaitsEndWithTheirContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 3500*time.Millisecond)
		defer cancel()
		signal := pace.NewSignal()
		signal.Notify()
		if err := signal.Wait(ctx); err != nil {
			t.Errorf("a pending notification gave %v", err)
		}
		if ticks := slices.Collect(pace.Ticks(ctx, time.Second)); len(ticks) != 3 {
			t.Errorf("got %d ticks in 3.5 intervals", len(ticks))
		}
		if err := signal.Wait(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("with no notification, got %v", err)
		}
	})
}
