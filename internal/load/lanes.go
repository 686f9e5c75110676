package load

import (
	"context"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
)

// Lanes stands in for Run.Acked when a run is spread over several connections,
// each of which acks its own messages in order.
type Lanes struct {
	run        *Run
	progressed pace.Signal

	// The run's mutex guards these.
	dues    [][]time.Duration // of each lane's unacked messages, oldest first
	unacked int
}

// Lanes spreads the run over count lanes, numbered from 0.
func (r *Run) Lanes(count int) *Lanes {
	return &Lanes{run: r, progressed: pace.NewSignal(), dues: make([][]time.Duration, count)}
}

// Sending must come before each message is sent, with the time that Drive gave for it.
func (l *Lanes) Sending(lane int, due time.Time) {
	l.run.mutex.Lock()
	defer l.run.mutex.Unlock()
	l.dues[lane] = append(l.dues[lane], due.Sub(l.run.start))
	l.unacked++
}

// Acked reports that count more of a lane's messages have been acked. It
// returns false, and records nothing, if the lane has fewer than that unacked.
func (l *Lanes) Acked(lane, count int) bool {
	r := l.run
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if count > len(l.dues[lane]) {
		return false
	}
	now := time.Since(r.start)
	for _, due := range l.dues[lane][:count] {
		r.gap = max(r.gap, now-max(r.ackedAt, due))
		r.record(now-due, 1)
		r.ackedAt = now
	}
	l.dues[lane] = l.dues[lane][count:]
	l.unacked -= count
	r.acked += uint64(count)
	l.progressed.Notify()
	return true
}

// Await waits until no more than window messages are unacked, over all lanes.
// It is for the goroutine that drives the run.
func (l *Lanes) Await(ctx context.Context, window int) error {
	for {
		l.run.mutex.Lock()
		unacked := l.unacked
		l.run.mutex.Unlock()
		if unacked <= window {
			return nil
		}
		select {
		case <-l.progressed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
