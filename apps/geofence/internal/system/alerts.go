package system

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/printer"
	"github.com/tandem-platform/tandem/apps/geofence/internal/remote"
	"github.com/tandem-platform/tandem/internal/launch"
)

// numbering checks that alerts are the merging of one count from each shard, with no gap or repeat.
type numbering map[uint64]int // how many of the shards have got to each number

func (n numbering) take(number uint64) error {
	if n[number-1] == 0 {
		return fmt.Errorf("alert %d has come out of turn", number)
	} else if n[number-1]--; n[number-1] == 0 {
		delete(n, number-1)
	}
	n[number]++
	return nil
}

func (s *System) receive(line []byte) {
	alert, err := printer.Unpack(line)
	if err == nil {
		err = s.numbering.take(alert.Number)
	}
	if err == nil {
		err = s.config.OnAlert(alert)
	}
	if err != nil {
		s.cancel(err)
		return
	}
	s.alerts.Add(1)
}

// FinalTotals returns the processor's counts, once OnAlert has had every alert among them.
func (s *System) FinalTotals(ctx context.Context) (remote.Totals, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, finishTimeout, errors.New("the processor did not give its totals"))
	defer cancel()
	totals, err := s.lastTotals(ctx)
	if err != nil {
		return totals, err
	}
	return totals, launch.Await(ctx, "the last alerts", func(context.Context) error {
		if had := s.alerts.Load(); had < totals.Alerts {
			return fmt.Errorf("%d of %d have come", had, totals.Alerts)
		}
		return nil
	})
}

// lastTotals waits for the fixes that a broker has acked, unless the processor has stopped counting any.
func (s *System) lastTotals(ctx context.Context) (remote.Totals, error) {
	const stalled = 20 * time.Second
	for before, movedAt := uint64(0), time.Now(); ; time.Sleep(100 * time.Millisecond) {
		totals, err := s.remote.Totals(ctx)
		if counted := totals.Fixes + totals.Ignored.Total(); counted > before {
			before, movedAt = counted, time.Now()
		}
		if err != nil || before >= s.published || time.Since(movedAt) > stalled {
			return totals, err
		}
	}
}
