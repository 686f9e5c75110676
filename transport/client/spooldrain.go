package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/journal/spool"
	"github.com/tandem-platform/tandem/transport"
)

const (
	minDrainDelay = 10 * time.Millisecond
	maxDrainDelay = time.Second
	drainReport   = 30 * time.Second
)

// drain delivers a spool's messages, one run after another: see spoolruns.go.
type drain struct {
	spooler   *spooler
	addresses string
	channel   Channel
	options   Options

	// The messages up to this may have reached the app. No later one has.
	offered uint64
}

// keepDelivering tries again after any failure, since the messages are safe meanwhile.
func (d *drain) keepDelivering(ctx context.Context) {
	s := d.spooler
	d.offered = s.resumed
	backoff := pace.Backoff{First: minDrainDelay, Longest: maxDrainDelay}
	var reportAt time.Time
	for ctx.Err() == nil {
		before := d.spooler.delivered().Acked
		err := d.deliver(ctx)
		if ctx.Err() != nil {
			return
		}
		if d.spooler.delivered().Acked > before {
			backoff.Reset()
			reportAt = time.Time{}
		}
		_, refused := errors.AsType[*refusedError](err)
		if refused {
			s.update(func() { s.refusal = err })
		}
		if refused && time.Now().After(reportAt) {
			reportAt = time.Now().Add(drainReport)
			s.logger.Error("the spool's messages cannot be delivered, and stay in it", "spool", s.log.Dir(), "error", err)
		} else if !refused {
			s.logger.Warn("the spool's delivery was interrupted; trying again", "spool", s.log.Dir(), "error", err)
		}
		_ = backoff.Wait(ctx)
	}
}

// refusedError is a failure that lasts until somebody acts.
type refusedError struct{ error }

func (e *refusedError) Unwrap() error { return e.error }

// deliver sends run after run, until ctx ends or something fails.
func (d *drain) deliver(ctx context.Context) error {
	for {
		entry, err := d.read(ctx, d.spooler.delivered().Acked+1)
		if err != nil {
			return err
		}
		c, err := d.begin(ctx, entry.Run)
		if err != nil {
			return err
		}
		d.spooler.update(func() { d.spooler.refusal = nil })
		err = d.deliverRun(ctx, c, entry)
		c.abandon()
		if err != nil {
			return err
		}
	}
}

// deliverRun starts with an entry, and returns once the app has acked all of its run.
func (d *drain) deliverRun(ctx context.Context, c *runStream, entry spool.Entry) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		<-c.stopped
		cancel(c.err)
	}()
	acked := d.spooler.delivered().Acked
	c.reportAcks(func(seq uint64) { d.acknowledge(c, seq) })
	for entry.Run == c.run {
		if entry.First <= c.had() {
			d.acknowledge(c, min(c.had(), entry.Last))
		}
		d.offered = max(d.offered, entry.Last)
		err := c.sendEntry(ctx, entry, acked)
		if err != nil {
			return err
		}
		entry, err = d.read(ctx, entry.Last+1)
		if err != nil {
			return err
		}
	}
	return c.flush(ctx)
}

// read waits until a message is stored, and returns its entry.
func (d *drain) read(ctx context.Context, seq uint64) (spool.Entry, error) {
	s := d.spooler
	s.mutex.Lock()
	var err error
	if s.stored < seq {
		err = s.await(ctx, func() (bool, error) { return s.stored >= seq, nil })
	}
	s.mutex.Unlock()
	if err != nil {
		return spool.Entry{}, err
	}
	entry, err := s.log.Read(seq)
	if err == nil {
		err = checkMessages(entry, s.log.Dir())
	}
	if err != nil {
		err = &refusedError{err}
	}
	s.noteRead(seq, err)
	return entry, err
}

func checkMessages(entry spool.Entry, dir string) error {
	batch := frame.Batch{First: transport.Position{Seq: entry.First}, Packed: entry.Messages}
	last, err := batch.Check()
	if err != nil || last.Seq != entry.Last {
		return fmt.Errorf("%s is damaged: messages %d to %d are malformed", dir, entry.First, entry.Last)
	}
	return nil
}

// noteRead keeps Send from taking messages while they would wait behind an unreadable one.
func (s *spooler) noteRead(seq uint64, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err != nil {
		s.unreadable = seq
	}
	if seq >= s.unreadable {
		s.readErr = err
	}
}

// delivered returns a copy of what has been delivered so far.
func (s *spooler) delivered() spool.Delivery {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delivery := s.delivery
	delivery.Runs = slices.Clone(delivery.Runs)
	return delivery
}

// acknowledge notes that the app has a run's messages up to a sequence.
func (d *drain) acknowledge(c *runStream, seq uint64) {
	s := d.spooler
	if seq <= d.spooler.delivered().Acked {
		return // an app that has been restored is behind
	}
	if d.options.OnAck != nil {
		d.options.OnAck(seq) // first, so that it has run by the time that Flush returns
	}
	s.update(func() {
		runs := s.delivery.Runs
		if len(runs) == 0 || runs[len(runs)-1].ID != c.run {
			runs = append(runs, spool.Run{ID: c.run})
		}
		runs[len(runs)-1].Last = seq
		s.delivery.Runs = runs
		s.delivery.Acked = seq
		s.delivery.Cluster = c.clusterHash()
	})
}
