package engine

import (
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Reading the clock after every message would add a tenth to the cost of a
// light one. Slow handlers are still noticed, among the first of each batch.
const messagesPerClockRead = 16

// Lead makes the engine a primary's. Nothing in the outboxes is released yet.
// Its first record names the model.
func (e *Engine) Lead() {
	e.Channels.reset()
	e.Self.rewind()
	e.Waiters.answered = nil
	e.Migrations.rewind()
	e.Shard.load()
	e.Draft.ops = appendModel(e.Draft.ops, e.Schema())
	e.Draft.Want()
	e.started = false
	e.barrier = 0
}

// Follow makes the engine a backup's. What a primary had wanted in a record
// that it never made is dropped; no handler's effects can be among that.
func (e *Engine) Follow() { e.Draft.begin() }

func appendModel(b []byte, schema string) []byte {
	return wire.AppendString(op.Begin(b, op.Model), schema)
}

// Begin sets the epoch and the time of the next batch. Handlers never see time
// go back, whatever the wall clock does and whichever node leads. While the wall clock is
// behind, time runs a tenth slow until they meet; standing still would stop the timers.
func (e *Engine) Begin(epoch uint64, wall time.Time) {
	e.epoch = epoch
	e.wall = wall
	e.messages = 0
	e.full = false
	elapsed := e.config.Elapsed()
	nanos := max(wall.UnixNano(), e.lastNanos)
	if !e.now.IsZero() {
		nanos = max(nanos, e.now.UnixNano()+int64(elapsed-e.begunAt)/10*9)
	}
	e.now = time.Unix(0, nanos).UTC()
	e.begunAt = elapsed
}

// BegunAt returns when the batch began, by Config.Elapsed.
func (e *Engine) BegunAt() time.Duration { return e.begunAt }

// Epoch returns the epoch of the batch.
func (e *Engine) Epoch() uint64 { return e.epoch }

// Now returns the time of the batch.
func (e *Engine) Now() time.Time { return e.now }

// HasRoom reports whether the batch can take another message.
func (e *Engine) HasRoom() bool { return !e.full }

// CountWork counts one message, or as much other work. The batch is full once it is large or has run long.
func (e *Engine) CountWork() {
	e.messages++
	readsClock := e.messages%messagesPerClockRead == 0 || e.messages&(e.messages-1) == 0
	e.full = e.barrier > e.last.Seq || e.Draft.size() >= e.config.RecordBytes || readsClock && e.config.Overdue()
}

// Process takes messages off a batch that came from a source on a channel, for as long as there is room, and
// returns the position of the last it took. It leaves a message that would add to a channel that is
// past the limit, and returns that channel too.
func (e *Engine) Process(sourceName string, channel *Channel, batch *frame.Batch, limit Limit) (last Position, blocker *Channel) {
	from := e.Sources.get(sourceName)
	draft := &e.Draft
	draft.causes.From(cause.Origin{Kind: cause.Message, Channel: channel.id, Source: sourceName, Epoch: batch.First.Epoch, Requester: draft.requester})
	if next := batch.Start(); frame.Skips(from.watermark, next) {
		e.Counters.Gaps++
		e.Complain(frame.Discontinuity(from.watermark, next), "source", from.name, "had", from.watermark, "got", next)
	}
	ahead := e.Sources.ahead(sourceName)
	e.lookahead.begin(channel, xxhash.Sum64String(sourceName)+batch.First.Epoch<<40, batch, limit)
	last, blocker = e.take(from, channel, ahead)
	e.lookahead.end(batch)
	if batch.Empty() && batch.IsSparse() {
		last = batch.End()
		if last.After(from.watermark) {
			e.Sources.advance(from, last)
		}
	}
	if ahead != nil && !ahead.highest().After(from.watermark) {
		e.Sources.dropAhead(sourceName)
	}
	return last, blocker
}

// take gives the lookahead's messages their turns, and returns what Process does. ahead is nil unless some partitions have had more of the source.
func (e *Engine) take(from *source, channel *Channel, ahead Watermarks) (last Position, blocker *Channel) {
	l := &e.lookahead
	sifts := !e.Shard.IsWhole() || ahead != nil || channel.IsInternal()
	for ; !e.full; l.taken++ {
		if l.taken == l.entered {
			if l.rest.Empty() {
				break
			}
			l.fill()
			e.prefetchWindow()
		}
		t := &l.tasks[l.taken]
		if !t.message.Position.After(from.watermark) {
			last = t.message.Position
			e.Counters.Duplicates++
			continue
		}
		if sifts {
			blocker = e.deliverIfOwned(t, from.name, channel, ahead)
		} else {
			blocker = e.deliver(t, from.name, channel)
		}
		if blocker != nil {
			break
		}
		last = t.message.Position
		e.Sources.advance(from, last)
		e.CountWork()
	}
	return last, blocker
}

// deliver handles a sender's message or makes it a dead letter, unless it must wait for the channel that is returned.
func (e *Engine) deliver(t *task, source string, channel *Channel) (blocker *Channel) {
	m := &t.message
	draft := &e.Draft
	start := len(draft.ops)
	_, err := e.handle(t, channel)
	if err != nil {
		blocker = e.DeadLetters.fail(source, channel.Name, *m, err, t.limit)
	} else if len(draft.ops) > start {
		draft.causes.Add(start, len(draft.ops), m.Position.Seq, m.Type, m.Payload)
	}
	if blocker == nil {
		e.Counters.Processed++
	}
	return blocker
}

// deliverIfOwned is deliver for a shard, which may not own the message's key, or may have got the message's effects in a reshard.
func (e *Engine) deliverIfOwned(t *task, source string, channel *Channel, ahead Watermarks) (blocker *Channel) {
	if channel.IsInternal() {
		return e.Self.deliver(t, source, channel)
	}
	m := &t.message
	p := channel.Routing.Partition(m.Type, m.Payload)
	if ahead.covers(p, m.Position) {
		e.Counters.Duplicates++
		return nil
	}
	if err := e.Shard.checkOwner(p); err != nil {
		return e.DeadLetters.fail(source, channel.Name, *m, err, t.limit)
	}
	blocker = e.deliver(t, source, channel)
	if blocker == nil && p == shard.Broadcast {
		e.Shard.countBroadcast(channel, *m)
	}
	return blocker
}

// Pending reports whether the batch has a record to seal.
func (e *Engine) Pending() bool { return e.Draft.wanted || len(e.Sources.moved) > 0 }

// Seal ends the batch. The record is valid until the engine is next used.
func (e *Engine) Seal(stable uint64, checkpoint bool) block.Block {
	e.Channels.storeGroups()
	e.Origin.store()
	e.last = Position{Epoch: e.epoch, Seq: e.last.Seq + 1}
	e.lastNanos = e.now.UnixNano()
	e.Sources.seal(e.last.Seq)
	e.Channels.seal()
	return e.Draft.seal(journal.Record{Position: e.last, UnixNanos: e.lastNanos, Stable: stable, Checkpoint: checkpoint}, 4*e.config.RecordBytes)
}
