package nsq

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	gonsq "github.com/nsqio/go-nsq"

	"github.com/tandem-platform/tandem/internal/pace"
)

const (
	discoverEvery = time.Second
	reportEvery   = 30 * time.Second
)

// discover subscribes at each nsqd that the reader lacks. What goes wrong is a
// failure only if the reader then has none.
func (r *reader) discover(ctx context.Context) (unreached, failure error) {
	hosts, unreached := r.broker.daemons(ctx, r.broker.daemonsWithTopic())
	r.mutex.Lock()
	hosts = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(hosts))), func(host string) bool { return r.feeds[host] != nil })
	r.mutex.Unlock()
	connections, failures := pace.Parallel(hosts, func(host string) (*connection, error) {
		b := r.broker
		c, err := b.connect(ctx, host, r.channel, terms{heartbeat, b.timeout, b.flush}, gonsq.Subscribe(b.Topic, r.channel))
		return c, explainDenial(err, "subscribe on the topic "+b.Topic+" and the channel "+r.channel)
	})
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, c := range connections {
		if c != nil {
			f := newFeed(c, r.broker.window)
			r.feeds[c.host] = f
			r.running.Go(func() { r.lose(f, f.run(r)) })
		}
	}
	unreached = errors.Join(append(failures, unreached)...)
	if len(r.feeds) == 0 {
		return nil, unreached
	}
	return unreached, nil
}

// keepDiscovering finds nsqds that have come back, and those that have come to have the topic.
func (r *reader) keepDiscovering(unreached error) {
	var reportedAt time.Time
	for {
		if unreached != nil && r.alive.Err() == nil && time.Since(reportedAt) >= reportEvery {
			reportedAt = time.Now()
			r.log.Error("cannot reach a part of NSQ, and will keep trying", "error", unreached)
		}
		if pace.Sleep(r.alive, discoverEvery) != nil {
			return
		}
		var failure error
		unreached, failure = r.discover(r.alive)
		if failure != nil {
			r.end(failure)
		}
	}
}

func (r *reader) lose(f *feed, cause error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.feeds, f.host)
	cause = fmt.Errorf("%s: %w", f.host, cause)
	if len(r.feeds) == 0 {
		r.end(cause)
	} else if r.alive.Err() == nil {
		r.log.Warn("lost an nsqd, and will read on from the others", "error", cause)
	}
}
