package client

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"strings"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/journal/spool"
	"github.com/tandem-platform/tandem/transport"
)

// A spool's sequences cannot identify its messages to the app: a folder that is
// wiped, copied or put back gives the same sequences to new messages. So each
// opening of a spool is a run with a random id, and the app knows a run as a
// sender of its own, NAME#ID. Whichever copy of the folder sends a run's
// message, it is the same message, and the run's watermark says whether the app has it.
//
// The app has room for only so many watermarks, so old runs are retired, oldest
// first. A retired run's watermark moves to an even epoch, as a tombstone, and the
// app is then told to forget it. The first tombstone stays, as an anchor.
//
// A run with no watermark has therefore never been delivered, provided that the run
// before it has a live watermark. If that has none, the app has been replaced or
// another copy has retired the run, and delivery is held for an operator.

// numberedRun is the run of a program that has called Resume. That program gives
// each message the same sequence in every run, so the app knows it by NAME alone.
const numberedRun = 0

const maxSpooledNameBytes = frame.MaxNameBytes - len("#0123456789abcdef")

// A smaller window than usual leaves memory for the spool's buffers.
const spooledWindowBytes = windowBytes / 2

var errClusterChanged = errors.New("the app's address is now served by another cluster")

// runStream is a connection to the app for one run.
type runStream struct {
	stream
	run uint64
}

func (d *drain) connect(ctx context.Context, run uint64) (*runStream, error) {
	c := &runStream{run: run}
	c.limit = spooledWindowBytes
	options := d.options
	if run != numberedRun {
		options.Name = fmt.Sprintf("%s#%016x", options.Name, run)
	}
	options.OnAck = nil
	err := c.open(ctx, d.addresses, d.channel, options)
	if wasDisplaced(err) {
		return nil, err
	}
	if err != nil {
		return nil, &refusedError{err}
	}
	return c, nil
}

// wasDisplaced reports whether another copy of the spool has connected for the
// same run. The two then take turns, until either has delivered the run.
func wasDisplaced(err error) bool {
	refusal, refused := errors.AsType[*frame.Refusal](err)
	return refused && strings.HasPrefix(refusal.Reason, "another client has taken the name")
}

// reportAcks has a function called each time more of the messages that are sent are stable.
func (c *runStream) reportAcks(report func(seq uint64)) {
	c.acking.Lock()
	defer c.acking.Unlock()
	c.onAck = func(p transport.Position) {
		if p.Epoch == c.epoch() {
			report(p.Seq)
		}
	}
}

func (c *runStream) abandon() {
	c.stop(ErrClosed)
	<-c.stopped
}

func (c *runStream) clusterHash() uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(c.cluster))
	return hash.Sum64()
}

// epoch returns the epoch in which to send: the first odd one that is not before the watermark's.
func (c *runStream) epoch() uint64 { return c.highest.Epoch | 1 }

func (c *runStream) isRetired() bool { return c.highest.Epoch != 0 && c.highest.Epoch != c.epoch() }

// had returns the sequence up to which every shard had the run's messages when it connected.
func (c *runStream) had() uint64 {
	if c.lowest.Epoch != c.epoch() {
		return 0
	}
	return c.lowest.Seq
}

// sendEntry queues those of an entry's messages that follow a sequence, and that the app lacks.
func (c *runStream) sendEntry(ctx context.Context, entry spool.Entry, after uint64) error {
	after = max(after, c.had())
	if entry.Last <= after {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	err := c.awaitRoom(ctx, nil)
	if err != nil {
		return err
	}
	batch := frame.Batch{First: transport.Position{Epoch: c.epoch(), Seq: entry.First}, Packed: entry.Messages}
	for !batch.Empty() {
		m := batch.Pop()
		if m.Position.Seq > after {
			c.distribute(m)
		}
	}
	c.reach(transport.Position{Epoch: c.epoch(), Seq: entry.Last})
	return nil
}

// begin connects for a run, once it is sure that the run's watermark tells what the app has.
func (d *drain) begin(ctx context.Context, run uint64) (*runStream, error) {
	cluster, err := d.checkLastRun(ctx)
	if err != nil {
		return nil, err
	}
	runs := d.spooler.delivered().Runs
	if len(runs) == spool.MaxRuns && runs[len(runs)-1].ID != run {
		err = d.retire(ctx, runs[0])
	}
	if err != nil {
		return nil, err
	}
	c, err := d.connect(ctx, run)
	if err != nil {
		return nil, err
	}
	switch {
	case cluster != "" && cluster != c.cluster:
		err = errClusterChanged
	case c.isRetired():
		err = d.hold(forgotten)
	case run == numberedRun && c.had() > d.offered:
		d.spooler.logger.Warn("the app has more messages of this name than the spool has taken; those sent again after Resume are passed over",
			"name", d.options.Name, "spool_had", d.offered, "app_has", c.had())
	}
	if err != nil {
		c.abandon()
		return nil, err
	}
	return c, nil
}

// The reasons to hold delivery.
const (
	replaced  = "the app is another cluster than the one that this spool delivered to, and has no record of its last delivery: the app has been replaced, or restored from an earlier backup"
	forgotten = "the app no longer remembers which of these messages it has had: this folder is an old copy of a spool that has gone on, or the app has lost data"
)

// checkLastRun checks that the app remembers the last run that was delivered. It returns the app's cluster, if it has connected.
func (d *drain) checkLastRun(ctx context.Context) (cluster string, err error) {
	delivery := d.spooler.delivered()
	if len(delivery.Runs) == 0 {
		return "", nil
	}
	c, err := d.connect(ctx, delivery.Runs[len(delivery.Runs)-1].ID)
	if err != nil {
		return "", err
	}
	c.abandon()
	switch {
	case c.had() >= delivery.Acked:
	case c.had() > 0:
		d.spooler.logger.Error("the app has lost messages that it had acked", "channel", d.channel.Name, "from", c.had()+1, "to", delivery.Acked)
	case c.clusterHash() != delivery.Cluster:
		err = d.hold(replaced)
	case d.offered > delivery.Acked:
		err = d.hold(forgotten)
	default:
		d.spooler.logger.Warn("the app does not remember this spool's last delivery; the spool holds only new messages, and sends them", "spool", d.spooler.log.Dir())
	}
	return c.cluster, err
}

// hold returns an error, unless an operator has agreed to sending the messages.
// The file that says so is named by the next message, so it agrees to nothing later.
func (d *drain) hold(reason string) error {
	s := d.spooler
	next := d.spooler.delivered().Acked + 1
	consent := filepath.Join(s.log.Dir(), fmt.Sprint("send-from-", next))
	_, err := os.Stat(consent)
	if err == nil {
		s.logger.Warn("sending the spool's messages, as an operator has agreed", "file", consent)
		return nil
	}
	err = s.release() // so that the name is the same after a restart
	if err != nil {
		return err
	}
	return &refusedError{fmt.Errorf("%s. The spool holds %d messages. To send them to this app, which repeats any that it has had, create the file %s. "+
		"To give them up, stop the sender and move its spool away", reason, s.log.Last()-next+1, consent)}
}

// retire frees the watermark of the oldest run.
func (d *drain) retire(ctx context.Context, run spool.Run) error {
	s := d.spooler
	err := s.release() // a restart must find that later runs have been delivered
	if err != nil {
		return err
	}
	buried := false
	if run.ID != numberedRun {
		buried, err = d.bury(ctx, run)
	}
	if err != nil {
		return err
	}
	s.update(func() {
		s.delivery.Runs = s.delivery.Runs[1:]
		s.delivery.Anchored = buried
	})
	return nil
}

// bury makes a tombstone of a run's watermark, unless another copy of the folder has gone on with the run.
func (d *drain) bury(ctx context.Context, run spool.Run) (buried bool, err error) {
	c, err := d.connect(ctx, run.ID)
	if err != nil {
		return false, err
	}
	defer c.abandon()
	tombstone := c.highest
	if !c.isRetired() {
		if c.highest.Seq > run.Last {
			return false, nil
		}
		tombstone = transport.Position{Epoch: c.epoch() + 1, Seq: c.highest.Seq + 1}
	}
	anchored := d.spooler.delivered().Anchored
	c.mutex.Lock()
	c.forget = anchored
	c.reach(tombstone)
	c.mutex.Unlock()
	return true, c.close(ctx)
}
