package queues

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/internal/pace"
)

const (
	bodyBytes    = 100
	indexDigits  = 6
	trialTimeout = 5 * time.Minute
)

// Trial is some producers and as many consumers, on one queue. A producer sends a
// message only once its last has been both confirmed and received.
type Trial struct {
	Pairs    int
	Rate     float64 // at which latency is measured
	Duration time.Duration

	Tandemq string // the program
	Log     io.Writer
}

// Result is a trial's. Latency runs from when a message was due to when a consumer had it.
type Result struct {
	PerSecond float64
	Latency   *load.Histogram // nil if the system could not keep up with the rate
}

// Run starts the system afresh. It fails unless each message is received once.
func (t Trial) Run(ctx context.Context, system System) (result Result, err error) {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	err = launch.Run(ctx, t.Log, func(ctx context.Context, group *launch.Group, dir string) error {
		b, err := system.start(ctx, &site{group, dir, t.Tandemq})
		if err != nil {
			return err
		}
		ctx, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		c := &clients{life: ctx, fail: fail, producers: make([]producer, t.Pairs)}
		if err := c.connect(b); err != nil {
			return err
		}
		c.flatOut(t.Duration / 4) // to warm up
		if result.PerSecond = c.flatOut(t.Duration); result.PerSecond > 1.2*t.Rate {
			result.Latency = c.paced(t.Rate, t.Duration)
		}
		return context.Cause(ctx)
	})
	return result, err
}

// clients are a trial's producers and consumers.
type clients struct {
	life      context.Context
	fail      context.CancelCauseFunc
	producers []producer
}

type producer struct {
	send     func([]byte) error
	body     []byte // which starts with its index
	received chan time.Time
}

func (c *clients) connect(b broker) error {
	var dialling errgroup.Group
	dialling.SetLimit(16)
	for i := range c.producers {
		p := &c.producers[i]
		p.body, p.received = fmt.Appendf(nil, "%0*d%0*d", indexDigits, i, bodyBytes-indexDigits, 0), make(chan time.Time, 1)
		dialling.Go(func() error {
			consume, err := b.consume(c.life, "work", c.receive)
			if err != nil {
				return err
			}
			go func() {
				if err := consume(); err != nil {
					c.fail(err)
				}
			}()
			p.send, err = b.produce(c.life, "work")
			return err
		})
	}
	return dialling.Wait()
}

func (c *clients) receive(body []byte) {
	if i, err := strconv.Atoi(string(body[:min(indexDigits, len(body))])); err == nil && i < len(c.producers) {
		select {
		case c.producers[i].received <- time.Now():
			return
		default:
		}
	}
	c.fail(errors.New("a message came twice, or was changed"))
}

// pass sends one message, and returns when it was received.
func (c *clients) pass(p *producer) (at time.Time, ok bool) {
	if err := p.send(p.body); err != nil {
		c.fail(err)
	}
	at, err := pace.Receive(c.life, p.received)
	return at, err == nil
}

func (c *clients) flatOut(duration time.Duration) (perSecond float64) {
	var count atomic.Int64
	var running sync.WaitGroup
	start := time.Now()
	for i := range c.producers {
		running.Go(func() {
			for at, ok := start, true; ok && at.Sub(start) < duration; count.Add(1) {
				at, ok = c.pass(&c.producers[i])
			}
		})
	}
	running.Wait()
	return float64(count.Load()) / time.Since(start).Seconds()
}

func (c *clients) paced(rate float64, duration time.Duration) *load.Histogram {
	var mutex sync.Mutex
	var running sync.WaitGroup
	latency, schedule := load.NewHistogram(), make(chan time.Time, int(rate*duration.Seconds())+1)
	for i := range c.producers {
		running.Go(func() {
			for due := range schedule {
				at, _ := c.pass(&c.producers[i]) // a failure ends the trial
				mutex.Lock()
				latency.Record(at.Sub(due), 1)
				mutex.Unlock()
			}
		})
	}
	_ = load.NewRun(rate, duration).Drive(c.life, func(_ uint64, due time.Time) error { // which fails only with the trial
		schedule <- due
		return nil
	}, nil)
	close(schedule)
	running.Wait()
	return latency
}
