package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/pace"
)

const auditInterval = time.Second

// Audit returns the latest.
func (l *Live) Audit() dashboard.Audit {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.latest
}

func (l *Live) keepAuditing(ctx context.Context) error {
	l.load.TakeLatency()
	for range pace.Ticks(ctx, auditInterval) {
		if err := l.auditOnce(ctx); err != nil {
			return err
		}
		l.load.TakeLatency().Each(func(latency time.Duration, count int64) { l.stopwatch.Record(latency, uint64(count)) })
	}
	return nil
}

// auditOnce does not stop the load. It checks that all that was sent before it
// began has taken effect, and no more than was sent by its end.
func (l *Live) auditOnce(ctx context.Context) error {
	began, from := time.Now(), l.watermark()
	if err := l.sender.Flush(ctx); err != nil {
		return err
	}
	l.noteFailover(began)
	totals, err := l.Remote.Totals(ctx)
	if err != nil {
		return err
	}
	to := l.watermark()
	if err := launch.Await(ctx, "the alerts", func(ctx context.Context) error { return l.readHistory(ctx, totals.Alerts) }); err != nil {
		return err
	}
	verdict := l.audit.VerdictBetween(from, to, totals.Fixes, totals.Ignored.Total())
	l.mutex.Lock()
	defer l.mutex.Unlock()
	a := &l.latest
	a.Sent, a.Acked, a.AlertsExpected, a.AlertsReceived = verdict.Sent, verdict.Processed, verdict.AlertsExpected, verdict.AlertsReceived
	a.Lost, a.Duplicated = max(a.Lost, verdict.Lost), max(a.Duplicated, verdict.Duplicated)
	return nil
}

// noteFailover follows the ack of all that was sent by a time. If the kill was before that, its gap is over.
func (l *Live) noteFailover(ackedAllBy time.Time) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.killedAt.IsZero() && l.killedAt.Before(ackedAllBy) {
		l.latest.FailoverMillis, l.killedAt = float64(l.load.TakeGap().Microseconds())/1000, time.Time{}
	}
}

// readHistory gives the audit the new alerts, and fails if the history does not yet reach a number.
func (l *Live) readHistory(ctx context.Context, through uint64) error {
	for alert, err := range l.Remote.Alerts(ctx, fleet.FindAlerts{Cursor: l.lastAlert}) {
		if err != nil {
			return err
		}
		if l.lastAlert = alert.Number; isPlanned(alert) {
			l.audit.Receive(alert.Vehicle, alert.Event, alert.Time)
		}
		if l.lastAlert >= through {
			break
		}
	}
	if l.lastAlert < through {
		return fmt.Errorf("the history has %d of %d", l.lastAlert, through)
	}
	return nil
}
