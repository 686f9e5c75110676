package sqs

import (
	"slices"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

const maxAttempts = 4096

// attempts is the latest receives that had a ReceiveRequestAttemptId. They are not
// replicated: after a failover, a lost answer's messages wait out their visibility timeout.
type attempts struct {
	mutex sync.Mutex
	known map[attemptKey]attempt
	order []attemptKey
}

type attemptKey struct {
	queue *queue.Queue
	id    string
}

type attempt struct {
	at  time.Time
	got []queue.Delivery // with nothing that is on the disk
}

func (a *attempts) remember(key attemptKey, got []queue.Delivery) {
	if len(got) == 0 {
		return
	}
	got = slices.Clone(got)
	for i := range got {
		got[i].Body, got[i].Envelope = nil, queue.Envelope{}
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.known == nil {
		a.known = map[attemptKey]attempt{}
	}
	if _, found := a.known[key]; !found {
		a.order = append(a.order, key)
	}
	if a.known[key] = (attempt{time.Now(), got}); len(a.order) > maxAttempts {
		delete(a.known, a.order[0])
		a.order = a.order[1:]
	}
}

// repeat returns those of an attempt's messages that are still leased to it, and starts their leases again.
func (a *attempts) repeat(key attemptKey, lease time.Duration) (got []queue.Delivery, err error) {
	a.mutex.Lock()
	earlier := a.known[key]
	a.mutex.Unlock()
	if time.Since(earlier.at) > queue.DedupeWindow {
		return nil, nil
	}
	var renewals []queue.Renewal
	for i := range earlier.got {
		renewals = append(renewals, queue.Renewal{Receipt: earlier.got[i].Receipt, Lease: lease})
	}
	states, err := key.queue.Renew(renewals...)
	for i := 0; i < len(states) && err == nil; i++ {
		d := earlier.got[i]
		run, kept, failure := key.queue.Message(d.Sequence)
		if err = failure; kept && states[i] == queue.Current {
			d.Body = run.Body(d.Sequence)
			d.Envelope, err = queue.EnvelopeOf(run)
			got = append(got, d)
		}
	}
	return got, err
}
