package workload

import (
	"fmt"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/internal/load"
)

// Audit compares what went into the system with what came out. It is safe for concurrent use.
type Audit struct {
	mutex    sync.Mutex
	awaited  map[alertKey]struct{}
	expected uint64
	received uint64
	surplus  uint64 // alerts that came again, or were never planned
	since    time.Time
	latency  *load.Histogram
}

type alertKey struct {
	vehicle, event string
	unixNanos      int64
}

// NewAudit returns an audit that expects nothing yet.
func NewAudit() *Audit {
	return &Audit{awaited: map[alertKey]struct{}{}, latency: load.NewHistogram()}
}

// expect must come before the fix is sent.
func (a *Audit) expect(fix *fleet.Fix, event fleet.Event) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.awaited[alertKey{fix.Vehicle.String(), event.String(), fix.At.UnixNano()}] = struct{}{}
	a.expected++
}

// Receive takes an alert, with the time of the fix that raised it.
func (a *Audit) Receive(vehicle, event string, at time.Time) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.received++
	key := alertKey{vehicle, event, at.UnixNano()}
	if _, awaited := a.awaited[key]; !awaited {
		a.surplus++
		return
	}
	delete(a.awaited, key)
	if !at.Before(a.since) {
		a.latency.Record(time.Since(at), 1) // a fix's time is when it was due to be sent
	}
}

// StartTiming leaves the alerts of earlier fixes out of Latency. They are still audited.
func (a *Audit) StartTiming() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.since, a.latency = time.Now(), load.NewHistogram()
}

// Latency returns the time to each alert. The last must have been received.
func (a *Audit) Latency() *load.Histogram { return a.latency }

// Awaited returns how many planned alerts have yet to come.
func (a *Audit) Awaited() int {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return len(a.awaited)
}

// Received returns how many alerts have come.
func (a *Audit) Received() uint64 {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.received
}

// Verdict is what the audit found.
type Verdict struct {
	Sent           uint64 `json:"sent"`
	Processed      uint64 `json:"processed"`
	Lost           uint64 `json:"lost"`       // fixes and alerts
	Duplicated     uint64 `json:"duplicated"` // fixes and alerts
	AlertsExpected uint64 `json:"alerts_expected"`
	AlertsReceived uint64 `json:"alerts_received"`
}

// Verdict takes how many fixes were sent, and how many the system took as fresh
// and as stale. It relies on every fix being newer than its vehicle's last: one
// that is processed twice is then stale, and cannot hide one that is lost.
func (a *Audit) Verdict(sent, fresh, stale uint64) Verdict {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return Verdict{
		Sent: sent, Processed: fresh + stale,
		Lost:           sent - min(sent, fresh) + uint64(len(a.awaited)),
		Duplicated:     fresh - min(sent, fresh) + stale + a.surplus,
		AlertsExpected: a.expected, AlertsReceived: a.received,
	}
}

// Watermark is a point in a source's fixes.
type Watermark struct {
	sent, expected uint64
	at             time.Time
}

// Watermark returns the point after the last fix that it has made.
func (s *Source) Watermark() Watermark {
	s.audit.mutex.Lock()
	defer s.audit.mutex.Unlock()
	return Watermark{s.count, s.audit.expected, s.fix.At}
}

// VerdictBetween is a Verdict on the fixes up to from, while more are being
// sent. The system's counts were taken after from was acked, and before to.
func (a *Audit) VerdictBetween(from, to Watermark, fresh, stale uint64) Verdict {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	var overdue uint64
	for key := range a.awaited {
		if key.unixNanos <= from.at.UnixNano() {
			overdue++
		}
	}
	return Verdict{
		Sent: from.sent, Processed: min(fresh, from.sent),
		Lost:           from.sent - min(fresh, from.sent) + overdue,
		Duplicated:     fresh - min(fresh, to.sent) + stale + a.surplus,
		AlertsExpected: from.expected, AlertsReceived: from.expected - overdue + a.surplus,
	}
}

// Err returns an error if anything was lost or duplicated.
func (v Verdict) Err() error {
	if v.Lost > 0 || v.Duplicated > 0 {
		return fmt.Errorf("the audit failed: %d lost, %d duplicated", v.Lost, v.Duplicated)
	}
	return nil
}
