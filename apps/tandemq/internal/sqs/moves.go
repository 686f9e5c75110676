package sqs

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
	"github.com/tandem-platform/tandem/internal/pace"
)

const (
	maxMoves  = 1000 // that are remembered, and so that may run
	moveLease = 30 * time.Second

	running   = "RUNNING"
	completed = "COMPLETED"
	cancelled = "CANCELLED"
	failed    = "FAILED"
)

var errNoSource = errors.New("CouldNotDetermineMessageSource")

// move is a task that takes messages out of a dead-letter queue. Each leaves and arrives in one
// transaction, but the task is not replicated: after a failover it must be started again.
type move struct {
	handle                    string
	sourceARN, destinationARN string
	from, to                  *queue.Queue // without a destination, each goes back to where it died
	perSecond                 int
	started                   time.Time
	total                     uint64

	moved atomic.Uint64
	stop  context.CancelFunc
	ended chan struct{}
	err   error // once it has ended
}

// moves is those of one term.
type moves struct {
	life  context.Context
	mutex sync.Mutex
	all   []*move // oldest first
}

func (all *moves) start(store *queue.Store, m *move) error {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if slices.ContainsFunc(all.all, func(other *move) bool { return other.from == m.from && other.status() == running }) {
		return wire.InvalidParameterValue.Errorf("There is already a task running. Only one active task is allowed for a source queue arn at a given time.")
	}
	if len(all.all) == maxMoves {
		oldest := slices.IndexFunc(all.all, func(other *move) bool { return other.status() != running })
		if oldest < 0 {
			return wire.OverLimit.Errorf("There may be %d tasks at once.", maxMoves)
		}
		all.all = slices.Delete(all.all, oldest, oldest+1)
	}
	ctx, stop := context.WithCancel(all.life)
	m.stop, m.ended, all.all = stop, make(chan struct{}), append(all.all, m)
	go func() {
		defer close(m.ended)
		defer stop()
		m.err = m.run(ctx, store)
	}()
	return nil
}

// matching returns the newest first.
func (all *moves) matching(wanted func(*move) bool) (found []*move) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	for _, m := range slices.Backward(all.all) {
		if wanted(m) {
			found = append(found, m)
		}
	}
	return found
}

func (all *moves) wait() {
	for _, m := range all.matching(func(*move) bool { return true }) {
		<-m.ended
	}
}

func (m *move) status() string {
	select {
	case <-m.ended:
	default:
		return running
	}
	if m.err == nil {
		return completed
	} else if errors.Is(m.err, context.Canceled) {
		return cancelled
	}
	return failed
}

// run moves no more than there were at the start, since what it moves may die again.
func (m *move) run(ctx context.Context, store *queue.Store) error {
	var pause time.Duration
	if m.perSecond > 0 {
		pause = time.Second / time.Duration(m.perSecond)
	}
	for due := time.Now(); m.moved.Load() < m.total; due = due.Add(pause) {
		if pace.Sleep(ctx, time.Until(due)) != nil {
			return ctx.Err()
		}
		got, err := m.from.Receive(ctx, queue.Want{Lease: moveLease, By: "redrive"})
		if len(got) == 0 {
			return err
		} else if err := m.moveOne(store, &got[0]); err != nil {
			_, _ = m.from.Renew(queue.Renewal{Receipt: got[0].Receipt}) // or else its lease runs out
			return err
		}
	}
	return nil
}

func (m *move) moveOne(store *queue.Store, d *queue.Delivery) (err error) {
	to, e := m.to, d.Envelope
	if to == nil {
		if to, err = store.Get(e.DiedIn); err != nil {
			return errNoSource
		}
	}
	fresh := queue.Envelope{ContentType: e.ContentType, Flags: e.Flags, Group: e.Group, DedupeID: e.DedupeID, Attributes: e.Attributes}
	found, err := m.from.Move(d.Receipt, to, queue.Message{Body: d.Body, Envelope: fresh})
	if err == nil && found == queue.Current {
		m.moved.Add(1)
	}
	return err
}
