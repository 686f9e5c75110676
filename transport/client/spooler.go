package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/journal/spool"
	"github.com/tandem-platform/tandem/transport"
)

const (
	defaultSpoolBytes = 1 << 30
	minSpoolBytes     = 64 << 10
	maxSpoolBytes     = 64 << 30

	// Send waits while this much is waiting to be written.
	entryBytes = 512 << 10
)

// ErrSpoolFull is the error for a message that a spool has no room for. The
// message was not taken. There is room again once the app has acked others.
var ErrSpoolFull = errors.New("the spool is full")

// spooler is a Sender with a spool. Send fills a buffer, one goroutine stores
// that on disk, and another delivers what has been stored.
type spooler struct {
	log     *spool.Log
	limit   int64
	logger  *slog.Logger
	resumed uint64 // the last sequence that the spool had when it was opened

	work         pace.Signal // for the goroutine that stores
	stop         context.CancelFunc
	running      sync.WaitGroup
	writing      sync.Mutex // held while the log is changed; taken before mutex
	closeOnce    sync.Once
	closeOutcome error

	mutex   sync.Mutex
	changed sync.Cond
	run     uint64 // of the messages that Send takes
	pending []byte // packed messages that are not yet being written
	// released <= delivery.Acked <= stored <= last
	released, stored, last uint64
	delivery               spool.Delivery
	usedBytes              int64 // of the log
	writingBytes           int64
	wantsRoom              bool
	diskErr                error  // why the last write failed
	readErr                error  // why the last read failed
	unreadable             uint64 // the message that it was for
	refusal                error  // why the app cannot be sent anything
	closing, closed        bool
}

func openSpooler(addresses string, channel Channel, options Options) (*spooler, error) {
	err := checkSpoolOptions(options)
	if err != nil {
		return nil, err
	}
	s := &spooler{limit: cmp.Or(options.SpoolBytes, defaultSpoolBytes), logger: options.logger(), work: pace.NewSignal()}
	s.changed.L = &s.mutex
	s.run = 1 + rand.Uint64N(math.MaxUint64)
	dir := options.Spool
	options.Spool = ""
	_, err = newShards(frame.Send, addresses, channel, options) // to report a mistake now
	if err != nil {
		return nil, err
	}
	s.log, err = spool.Open(dir, spool.Owner{Name: options.Name, Model: channel.Model, Channel: channel.Name}, s.logger)
	if err != nil {
		return nil, fmt.Errorf("opening the spool: %w", err)
	}
	s.resumed = s.log.Last()
	s.stored = s.resumed
	s.last = s.resumed
	s.delivery = s.log.Delivery()
	s.usedBytes = s.log.Bytes()

	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	d := &drain{spooler: s, addresses: addresses, channel: channel, options: options}
	s.running.Go(func() { s.store(ctx) })
	s.running.Go(func() { d.keepDelivering(ctx) })
	return s, nil
}

func checkSpoolOptions(o Options) error {
	switch {
	case o.Name == "" || strings.HasPrefix(o.Name, frame.AnonymousPrefix):
		return fmt.Errorf("a sender with Options.Spool needs an Options.Name, which does not start with %q", frame.AnonymousPrefix)
	case len(o.Name) > maxSpooledNameBytes:
		return fmt.Errorf("with Options.Spool, Options.Name may have %d bytes, not %d", maxSpooledNameBytes, len(o.Name))
	case o.SpoolBytes != 0 && (o.SpoolBytes < minSpoolBytes || o.SpoolBytes > maxSpoolBytes):
		return fmt.Errorf("Options.SpoolBytes must be from 64 KiB to 64 GiB, not %d", o.SpoolBytes)
	case o.OneShard:
		return errors.New("Options.Spool and Options.OneShard do not go together, since a spool may outlast a reshard")
	}
	return nil
}

// resume makes this a run whose messages the program numbers, if it has yet to take any.
func (s *spooler) resume() uint64 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.last == s.resumed {
		s.run = numberedRun
	}
	return s.resumed
}

func (s *spooler) send(ctx context.Context, messageType uint32, payload []byte) error {
	if len(payload) > transport.MaxMessageBytes {
		return transport.ErrTooLarge
	}
	if int64(len(payload)) > s.limit/2 {
		return fmt.Errorf("a message of %d bytes is over half of the spool's limit of %d", len(payload), s.limit)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.canTake(len(payload)) {
		err := s.awaitRoom(ctx, len(payload))
		if err != nil {
			return err
		}
	}
	if len(s.pending) == 0 {
		s.work.Notify()
	}
	s.pending = frame.Pack(s.pending, messageType, payload)
	s.last++
	return nil
}

func (s *spooler) canTake(size int) bool {
	return len(s.pending) < entryBytes && s.fits(size) && !s.closing && s.diskErr == nil && s.readErr == nil
}

func (s *spooler) fits(size int) bool {
	const overhead = 2 * spool.EntryOverhead // the entry's, and more than the message's
	return s.usedBytes+s.writingBytes+int64(len(s.pending)+size+overhead) <= s.limit
}

// awaitRoom waits for the disk, and never for the app.
func (s *spooler) awaitRoom(ctx context.Context, size int) error {
	acked := s.delivery.Acked
	return s.await(ctx, func() (bool, error) {
		switch {
		case s.closing:
			return false, ErrClosed
		case s.diskErr != nil || s.readErr != nil:
			return false, cmp.Or(s.diskErr, s.readErr)
		case s.fits(size):
			return len(s.pending) < entryBytes, nil
		case s.released >= acked:
			return false, fmt.Errorf("%w: %s has reached its limit of %d bytes, with %d messages that the app has not acked", ErrSpoolFull, s.log.Dir(), s.limit, s.last-s.delivery.Acked)
		}
		s.wantsRoom = true
		s.work.Notify()
		return false, nil
	})
}

func (s *spooler) sync(ctx context.Context) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	last := s.last
	return s.await(ctx, func() (bool, error) { return s.stored >= last, s.diskErr })
}

func (s *spooler) flush(ctx context.Context) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	last := s.last
	return s.await(ctx, func() (bool, error) {
		if s.stored < last && s.diskErr != nil {
			return false, s.diskErr
		}
		return s.delivery.Acked >= last, cmp.Or(s.readErr, s.refusal)
	})
}

func (s *spooler) close(ctx context.Context) error {
	s.closeOnce.Do(func() { s.closeOutcome = s.shutDown(ctx) })
	return s.closeOutcome
}

func (s *spooler) shutDown(ctx context.Context) error {
	s.update(func() { s.closing = true })
	syncErr := s.sync(context.WithoutCancel(ctx))
	flushErr := s.flush(ctx)
	s.stop()
	s.running.Wait()
	err := errors.Join(s.release(), s.log.Close())

	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.closed = true
	s.changed.Broadcast()
	switch {
	case s.stored < s.last:
		return errors.Join(fmt.Errorf("the last %d messages are not in the spool: %w", s.last-s.stored, syncErr), err)
	case s.delivery.Acked < s.last:
		return errors.Join(fmt.Errorf("%d unacked messages stay in the spool: %w", s.last-s.delivery.Acked, flushErr), err)
	}
	return err
}

// await waits, with the mutex held, until check reports that it is done, or else gives an error.
func (s *spooler) await(ctx context.Context, check func() (done bool, err error)) error {
	defer context.AfterFunc(ctx, func() { s.update(func() {}) })()
	for {
		done, err := check()
		if done {
			return nil
		}
		if s.closed {
			return ErrClosed
		}
		err = cmp.Or(err, context.Cause(ctx))
		if err != nil {
			return err
		}
		s.changed.Wait()
	}
}

// update makes a change under the mutex, and wakes all that wait.
func (s *spooler) update(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
	s.changed.Broadcast()
}
