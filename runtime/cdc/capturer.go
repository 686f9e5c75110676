package cdc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
)

const (
	journalPoll = 50 * time.Millisecond
	sinkPoll    = 250 * time.Millisecond // while standing by

	// A long read ends at a record that is old by then, so it is followed by another, up to so many.
	maxPasses = 3

	// Records that change no row move the checkpoint no more often than this.
	idleCommitTime = time.Second

	// A capturer takes over a sink that has not moved for its window and so long.
	// Each takeover that fails doubles that, since the other's commits may be slow.
	firstTakeoverDelay   = 2 * time.Second
	longestTakeoverDelay = time.Minute

	// Nor does it before three times the sink's last step, if that took up to so long.
	slowestPace = 5 * time.Second
)

// capturer moves one sink along one folder's journal. Others may be moving the
// same sink. Safety rests on the sink's refusing a batch that does not follow its
// checkpoint; standing by, and its timeouts, only spare wasted work.
type capturer struct {
	options Options
	sink    Sink
	log     *slog.Logger
	source  source
	hold    *hold

	sunk    Checkpoint    // the sink's, when it was last asked or committed to
	known   bool          // nothing has failed since then
	asked   bool          // it has answered at least once
	checked bool          // sunk has been found in the journal
	reached atomic.Uint64 // sunk's record, for the watcher of lag
	movedAt time.Time     // when sunk was last new, or the journal had nothing after it

	changes changeList
	pending *Batch // it is kept through failures, because the state has moved on
	cutAt   time.Time

	standingBy    bool // another capturer is writing
	tookOver      bool // this capturer has taken over, and has yet to commit
	takeoverDelay time.Duration
	pace          time.Duration // how long the sink took over its last step
	behindAt      time.Time     // since when the sink has answered, unmoved, from before the node's history
	ahead         bool          // the log has said that the sink is ahead
}

// step does the next thing, or waits a little for there to be one.
func (c *capturer) step(ctx context.Context) error {
	if !c.known || c.standingBy {
		if err := c.ask(ctx); err != nil {
			return err
		}
	}
	if c.pending == nil {
		if err := c.prepare(ctx); err != nil {
			c.known = false
			c.source.close() // so the next look starts afresh
			return err
		}
	}
	c.hold.renew()
	if c.pending == nil {
		return nil
	}
	return c.commit(ctx)
}

// ask finds where the sink is, and so what became of a commit that failed.
func (c *capturer) ask(ctx context.Context) error {
	now, err := c.sink.Checkpoint(ctx)
	c.known = err == nil
	if err != nil {
		c.behindAt = time.Time{}
		return err
	}
	switch {
	case c.pending != nil && now == c.pending.Through:
		c.committed()
	case !c.asked:
		c.note(now)
	case now != c.sunk:
		if c.tookOver {
			c.takeoverDelay = min(2*c.takeoverDelay, longestTakeoverDelay)
		}
		if !c.standingBy && now != (Checkpoint{}) {
			c.log.Info("another capturer has moved the sink, so this one stands by", "record", now.Record)
		}
		c.pending = nil
		c.tookOver = false
		c.standingBy = now != Checkpoint{}
		c.note(now)
	}
	c.asked, c.takeoverDelay = true, max(c.takeoverDelay, firstTakeoverDelay)
	return nil
}

func (c *capturer) note(now Checkpoint) {
	if c.asked {
		c.pace = min(time.Since(c.movedAt), slowestPace)
	}
	c.sunk = now
	c.checked = false
	c.movedAt = time.Now()
	c.behindAt = time.Time{}
	c.reached.Store(now.Record)
}

func (c *capturer) commit(ctx context.Context) error {
	err := c.sink.Commit(ctx, c.pending)
	c.known = err == nil
	if err == nil {
		c.takeoverDelay, c.tookOver = firstTakeoverDelay, false
		c.committed()
	} else if errors.Is(err, ErrMoved) {
		return pace.Sleep(ctx, journalPoll)
	}
	return err
}

func (c *capturer) committed() {
	if c.pending.Snapshot != nil {
		c.options.FromSnapshot = false
		c.log.Info("the sink has the snapshot", "record", c.pending.Through.Record)
	}
	c.note(c.pending.Through)
	c.hold.move(c.sunk)
	c.pending, c.checked = nil, true
}

// prepare makes the next batch, if there should be one.
func (c *capturer) prepare(ctx context.Context) error {
	if err := c.source.look(); err != nil {
		return err
	}
	switch folder := c.source.folder; {
	case folder.End() == 0 || folder.Node.Cluster == "":
		return pace.Sleep(ctx, journalPoll)
	case c.options.FromSnapshot:
		return c.startAgain(ctx, slog.LevelInfo, "as asked")
	case c.sunk == Checkpoint{}:
		return c.startAgain(ctx, slog.LevelInfo, "the sink is new")
	case c.sunk.Cluster != folder.Node.Cluster:
		return fmt.Errorf("%w: it has the rows of cluster %.60q, and %s is of cluster %q", ErrForeign, c.sunk.Cluster, folder.Dir, folder.Node.Cluster)
	case c.sunk.Record < folder.First():
		return c.catchUp(ctx)
	case c.standingBy && c.source.record() > c.sunk.Record && c.waitsToTakeOver():
		return pace.Sleep(ctx, sinkPoll) // the sink will soon pass the state, which spares loading it again
	}
	if found, err := c.find(ctx); !found {
		return err
	}
	if c.standingBy {
		if c.source.folder.End() == c.sunk.Record {
			c.movedAt = time.Now()
		}
		if c.waitsToTakeOver() && !c.options.Once || c.source.folder.End() == c.sunk.Record {
			return pace.Sleep(ctx, sinkPoll)
		}
		c.standingBy, c.tookOver = false, true
		c.log.Info("the sink has stopped moving, so this capturer takes over", "record", c.sunk.Record)
	}
	return c.gather(ctx)
}

func (c *capturer) waitsToTakeOver() bool {
	return time.Since(c.movedAt) < c.options.Window+max(c.takeoverDelay, 3*c.pace)
}

// find brings the state to the sink's checkpoint, and reports whether the journal has that.
func (c *capturer) find(ctx context.Context) (bool, error) {
	folder := c.source.folder
	if err := c.source.seek(ctx, min(c.sunk.Record, folder.End())); err != nil {
		return false, err
	}
	switch here := c.source.checkpoint(); {
	case here.Epoch == c.sunk.Epoch && here.Record == c.sunk.Record && here.UnixNanos == c.sunk.UnixNanos:
		c.checked, c.ahead = true, false
		c.hold.move(c.sunk)
		return true, nil
	case here.Epoch > c.sunk.Epoch, here.Epoch == c.sunk.Epoch && here.Record == c.sunk.Record:
		return false, c.lostError(here)
	case c.options.Once:
		return false, fmt.Errorf("the sink is at record %d of epoch %d, ahead of %s, which is at record %d of epoch %d",
			c.sunk.Record, c.sunk.Epoch, folder.Dir, here.Record, here.Epoch)
	case !c.ahead && !c.standingBy:
		c.ahead = true
		c.log.Warn("the sink is ahead of this node, so capture waits", "sink_record", c.sunk.Record, "record", here.Record)
	}
	c.known = false
	return false, pace.Sleep(ctx, sinkPoll)
}

func (c *capturer) lostError(here Checkpoint) error {
	return fmt.Errorf("%w: it has record %d of epoch %d, which the cluster has lost; %s has record %d of epoch %d, made at %s",
		ErrForeign, c.sunk.Record, c.sunk.Epoch, c.source.dir, here.Record, here.Epoch, here.Time().Format(time.RFC3339Nano))
}

// catchUp is for a sink whose next record the node no longer has. A node that has just
// joined has no history, so a capturer beside its peer is first given time to get there.
func (c *capturer) catchUp(ctx context.Context) error {
	if c.behindAt.IsZero() {
		c.behindAt = time.Now()
	}
	if !c.options.Once && time.Since(c.behindAt) < 2*c.options.Window+3*firstTakeoverDelay {
		c.known = false
		return pace.Sleep(ctx, sinkPoll)
	}
	if err := c.source.seek(ctx, c.source.folder.End()); err != nil {
		return err
	} else if epoch := c.source.checkpoint().Epoch; epoch < c.sunk.Epoch {
		return fmt.Errorf("the sink is in epoch %d, ahead of %s, which is in epoch %d", c.sunk.Epoch, c.source.dir, epoch)
	}
	return c.startAgain(ctx, slog.LevelWarn, fmt.Sprintf("the sink was left behind at record %d, and the node's history starts after record %d", c.sunk.Record, c.source.folder.First()))
}

func (c *capturer) startAgain(ctx context.Context, level slog.Level, why string) error {
	c.log.Log(ctx, level, "capture starts from a snapshot", "why", why)
	if err := c.source.seek(ctx, c.source.folder.End()); err != nil {
		return err
	}
	c.changes.reset()
	c.cut(true)
	c.standingBy = false
	c.hold.move(c.pending.Through)
	c.hold.place() // the commit may be a long one
	return nil
}

// gather reads until the window ends, from a state that is at the sink's checkpoint.
func (c *capturer) gather(ctx context.Context) error {
	c.changes.reset()
	for reader, pass := c.source.reader, 1; ; pass++ {
		began := time.Now()
		mustEnd, err := c.source.read(&c.changes)
		if err != nil {
			return err
		}
		now, wait := c.source.checkpoint(), c.options.Window
		if len(c.changes.changes) == 0 {
			wait = max(wait, idleCommitTime)
		}
		left := wait - time.Since(c.cutAt)
		reshaped := now.Layout != c.sunk.Layout
		switch {
		case reshaped:
			c.log.Info("capture starts from a snapshot", "why", "the model's tables have changed")
			c.cut(true)
			return nil
		case now == c.sunk && c.options.Once:
			return nil
		case now == c.sunk:
			return pace.Sleep(ctx, journalPoll)
		case mustEnd || c.options.Once || left <= 0 && (pass >= maxPasses || time.Since(began) < journalPoll):
			c.cut(false)
			return nil
		}
		if err := pace.Sleep(ctx, min(left, journalPoll)); err != nil {
			return err
		}
		if err := c.source.look(); err != nil || c.source.reader != reader {
			return err
		}
	}
}

func (c *capturer) cut(withSnapshot bool) {
	layout := c.source.currentLayout()
	c.pending = &Batch{After: c.sunk, Through: c.source.checkpoint(), Tables: layout.tables, Changes: c.changes.finish()}
	if changes := c.pending.Changes; !c.changes.conflates {
		c.pending.net = sync.OnceValue(func() []Change { return conflate(changes) })
	}
	c.cutAt = time.Now()
	if withSnapshot {
		c.pending.Snapshot = layout.snapshot()
	}
}
