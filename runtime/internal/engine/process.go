package engine

import (
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/frame"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Reading the clock after every message would add a tenth to the cost of a
// light one. Slow handlers are still noticed, among the first of each batch.
const messagesPerClockRead = 16

// Lead makes the engine a primary's. Nothing in the outboxes is released until
// its first record is stable. That record names the model.
func (e *Engine) Lead() {
	for _, c := range e.channels {
		c.reset()
	}
	e.resharding.endTask()
	e.loadPlace()
	e.record, e.wanted, e.started, e.resharding = e.appendModel(e.record), true, false, resharding{changedIn: e.last.Seq + 1}
}

// Follow makes the engine a backup's. What a primary had wanted in a record
// that it never made is dropped; no handler's effects can be among that.
func (e *Engine) Follow() { e.beginRecord() }

func (e *Engine) beginRecord() {
	e.record, e.wanted = journal.BeginRecord(e.record), false
	e.causes.Reset(len(e.record))
}

func (e *Engine) appendModel(b []byte) []byte {
	return wire.AppendString(op.Begin(b, op.Model), e.Schema())
}

// Begin sets the epoch and the time of the next batch. Handlers never see time
// go back, whatever the wall clock does and whichever node leads. While that is
// behind, time runs a tenth slow until they meet; standing still would stop the timers.
func (e *Engine) Begin(epoch uint64, wall time.Time) {
	e.epoch, e.messages, e.ended = epoch, 0, false
	nanos, elapsed := max(wall.UnixNano(), e.lastNanos), e.config.Elapsed()
	if !e.now.IsZero() {
		nanos = max(nanos, e.now.UnixNano()+int64(elapsed-e.begunAt)/10*9)
	}
	e.now, e.begunAt = time.Unix(0, nanos).UTC(), elapsed
}

// BegunAt returns when the batch began, by Config.Elapsed.
func (e *Engine) BegunAt() time.Duration { return e.begunAt }

// Now returns the time of the batch.
func (e *Engine) Now() time.Time { return e.now }

// HasRoom reports whether the batch can take another message.
func (e *Engine) HasRoom() bool { return !e.ended }

// Process takes messages off a batch that came from a source on a channel,
// for as long as there is room, and returns the position of the last it took.
func (e *Engine) Process(sourceName string, channel *Channel, batch *frame.Batch) (last Position) {
	from := e.sources.get(sourceName)
	e.causes.From(cause.Origin{Kind: cause.Message, Channel: channel.id, Source: sourceName, Epoch: batch.First.Epoch})
	e.checkContinuity(from, batch.Start())
	ahead := e.floorsOf(sourceName)
	for n := 0; !batch.Empty() && !e.ended; n++ {
		if n%store.Lookahead == 0 {
			e.lookAhead(channel, *batch)
		}
		m := batch.Pop()
		last = m.Position
		if !last.After(from.mark) {
			e.Counters.Duplicates++
			continue
		}
		if e.place.Place.Count == 1 && ahead == nil || e.sift(sourceName, channel, m, ahead) {
			start := len(e.record)
			if _, err := e.handle(channel, m); err != nil {
				e.deadLetter(sourceName, channel.Name, m, err)
			} else if len(e.record) > start {
				e.causes.Add(start, len(e.record), last.Seq, m.Type, m.Payload)
			}
			e.Counters.Processed++
		}
		e.sources.advance(from, last)
		e.countWork()
	}
	if batch.Empty() && batch.IsExcerpt() {
		if last = batch.End(); last.After(from.mark) {
			e.sources.advance(from, last)
		}
	}
	if ahead != nil && !ahead.highest().After(from.mark) {
		e.dropFloors(sourceName)
	}
	return last
}

// sift reports whether a shard should handle a message. If not, it has dealt with it.
func (e *Engine) sift(sourceName string, channel *Channel, m transport.Message, ahead floors) bool {
	p := channel.Routing.Partition(m.Type, m.Payload)
	if ahead.covers(p, m.Position) {
		e.Counters.Duplicates++
		return false
	} else if err := e.checkOwner(p); err != nil {
		e.deadLetter(sourceName, channel.Name, m, err)
		return false
	} else if p == shard.Broadcast {
		e.countBroadcast(channel, m)
	}
	return true
}

func (e *Engine) checkContinuity(from *source, next Position) {
	if frame.Skips(from.mark, next) {
		e.Counters.Gaps++
		e.Complain(frame.Discontinuity(from.mark, next), "source", from.name, "had", from.mark, "got", next)
	}
}

// countWork ends the batch if it has done enough.
func (e *Engine) countWork() {
	e.messages++
	e.ended = len(e.record)+len(e.causes.Bytes()) >= e.config.RecordBytes ||
		(e.messages%messagesPerClockRead == 0 || e.messages&(e.messages-1) == 0) && e.config.Overdue()
}

// WantRecord makes the batch yield a record even if nothing else does. Once
// that is stable, this node is known to have led after the call.
func (e *Engine) WantRecord() { e.wanted = true }

// Pending reports whether the batch has a record to seal.
func (e *Engine) Pending() bool { return e.wanted || len(e.sources.moved) > 0 }

// Seal ends the batch. The record is valid until the engine is next used.
func (e *Engine) Seal(stable uint64, checkpoint bool) block.Block {
	e.storeGroups()
	e.storeOrigin()
	e.last, e.lastNanos = Position{Epoch: e.epoch, Seq: e.last.Seq + 1}, e.now.UnixNano()
	e.record = e.sources.seal(e.record, e.last.Seq)
	for _, c := range e.channels {
		e.record = c.seal(e.record, e.last.Seq)
	}
	sealed := journal.SealRecord(e.record, journal.Record{Position: e.last, UnixNanos: e.lastNanos, Stable: stable, Checkpoint: checkpoint, Causes: e.causes.Bytes()})
	if e.record, e.spare = e.spare, sealed; cap(e.record) > 4*e.config.RecordBytes {
		e.record = nil
	}
	e.beginRecord()
	return sealed
}
