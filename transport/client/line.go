package client

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/pace"
)

// line is the requests that one shard has yet to answer. The exchange's mutex guards it.
type line struct {
	states    [maxRequests]lineState // by slot
	unwritten int                    // how many of those are queued
	next      int                    // the slot to try first, so that none starves
	more      pace.Signal
}

type lineState uint8

const (
	absent lineState = iota
	queued
	written // to the current connection
)

func (l *line) add(slot int) {
	l.remove(slot)
	l.states[slot] = queued
	l.unwritten++
	if l.unwritten == 1 {
		l.more.Notify()
	}
}

func (l *line) remove(slot int) {
	if l.states[slot] == queued {
		l.unwritten--
	}
	l.states[slot] = absent
}

// arrange asks again, with the same keys: a reshard moves remembered replies too.
func (x *exchange) arrange(links []*link) error {
	router, err := newRouter(links)
	if err != nil {
		return err
	}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.router = router
	x.lines = nil
	for range links {
		x.lines = append(x.lines, &line{more: pace.NewSignal()})
	}
	for _, r := range x.requests {
		if r.id != 0 {
			x.dispatch(r)
		}
	}
	return nil
}

func (x *exchange) use(ctx context.Context, index int, l *link) error {
	x.mutex.Lock()
	line := x.lines[index]
	for slot, state := range line.states {
		if state == written {
			line.add(slot)
		}
	}
	x.mutex.Unlock()
	defer l.startWriting(ctx, line.more, func(frames []byte) []byte { return x.takeUnwritten(line, frames) })()
	for {
		b, err := l.next(&x.hold)
		if err != nil {
			return err
		}
		reply, err := frame.ParseReply(b)
		if err != nil {
			return err
		}
		reply.Payload = slices.Clone(reply.Payload)
		x.takeReply(index, reply)
	}
}

// takeReply makes the outcome of a broadcast its first failure, or else shard 0's reply.
func (x *exchange) takeReply(index int, reply frame.Reply) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	slot := int(reply.ID % maxRequests)
	line := x.lines[index]
	if line.states[slot] == absent || x.requests[slot].id != reply.ID {
		return
	}
	line.remove(slot)
	r := x.requests[slot]
	if r.outcome.Outcome == frame.Done && (r.outcome.ID == 0 || index == 0 || reply.Outcome != frame.Done) {
		r.outcome = reply
	}
	if reply.Outcome == frame.Busy {
		r.busy++
	}
	r.awaited--
	switch {
	case r.awaited > 0:
	case r.busy == 0 || r.busy == r.asked:
		x.settle(r, nil)
	default:
		id := r.id
		time.AfterFunc(pace.Jitter(busyShardDelay), func() { x.askAgain(r, id) })
	}
}

// askAgain repeats a broadcast for which only some shards had room. Those remember its key, and do not run it again.
func (x *exchange) askAgain(r *request, id uint64) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if r.id == id && r.awaited == 0 {
		x.dispatch(r)
	}
}

func (x *exchange) takeUnwritten(line *line, frames []byte) []byte {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	// The first of many callers wakes the writer ahead of the others. Letting those run first saves a system call for each.
	if line.unwritten > 0 && line.unwritten < len(x.requests)/2 {
		x.mutex.Unlock()
		runtime.Gosched()
		x.mutex.Lock()
	}
	for line.unwritten > 0 && len(frames) < frame.BatchBytes {
		slot := line.next
		line.next = (slot + 1) % len(x.requests)
		if line.states[slot] == queued {
			line.states[slot] = written
			line.unwritten--
			frames = append(frames, x.requests[slot].frame...)
		}
	}
	return frames
}
