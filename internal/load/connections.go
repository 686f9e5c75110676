package load

import (
	"context"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
)

// Connections stands in for Run.Acked when a run is spread over several connections,
// each of which acks its own messages in order.
type Connections struct {
	run        *Run
	progressed pace.Signal

	// The run's mutex guards these.
	dues    [][]time.Duration // of each connection's unacked messages, oldest first
	unacked int
}

// Connections spreads the run over count connections, numbered from 0.
func (r *Run) Connections(count int) *Connections {
	return &Connections{run: r, progressed: pace.NewSignal(), dues: make([][]time.Duration, count)}
}

// Sending must come before messages are sent, with the times that Drive gave for them.
func (c *Connections) Sending(connection int, dues ...time.Time) {
	c.run.mutex.Lock()
	defer c.run.mutex.Unlock()
	for _, due := range dues {
		c.dues[connection] = append(c.dues[connection], due.Sub(c.run.start))
	}
	c.unacked += len(dues)
}

// Acked reports that count more of a connection's messages have been acked. It
// returns false, and records nothing, if the connection has fewer than that unacked.
func (c *Connections) Acked(connection, count int) bool {
	r := c.run
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if count > len(c.dues[connection]) {
		return false
	}
	now := time.Since(r.start)
	for dues := c.dues[connection][:count]; len(dues) > 0; {
		same := 1 // flat out, a whole burst is due at once
		for same < len(dues) && dues[same] == dues[0] {
			same++
		}
		r.gap = max(r.gap, now-max(r.ackedAt, dues[0]))
		r.record(now-dues[0], int64(same))
		r.ackedAt = now
		dues = dues[same:]
	}
	c.dues[connection] = c.dues[connection][count:]
	c.unacked -= count
	r.acked += uint64(count)
	c.progressed.Notify()
	return true
}

// Await waits until no more than window messages are unacked, over all connections.
// It is for the goroutine that drives the run.
func (c *Connections) Await(ctx context.Context, window int) error {
	for {
		c.run.mutex.Lock()
		unacked := c.unacked
		c.run.mutex.Unlock()
		if unacked <= window {
			return nil
		}
		if err := c.progressed.Wait(ctx); err != nil {
			return err
		}
	}
}
