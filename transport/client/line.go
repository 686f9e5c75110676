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
	places    []place // by slot
	queue     []int   // the slots that are listed, from next on
	next      int
	unwritten int // how many of those are queued
	more      pace.Signal
}

type place struct {
	state  lineState
	listed bool // in the queue, where it stays for a while if it is removed
}

type lineState uint8

const (
	absent lineState = iota
	queued
	written // to the current connection
)

func (l *line) add(slot int) {
	if missing := slot + 1 - len(l.places); missing > 0 {
		l.places = append(l.places, make([]place, missing)...)
	}
	l.remove(slot)
	if !l.places[slot].listed {
		l.queue = append(l.queue, slot)
	}
	l.places[slot] = place{state: queued, listed: true}
	l.unwritten++
	if l.unwritten == 1 {
		l.more.Notify()
	}
}

func (l *line) has(slot int) bool { return slot < len(l.places) && l.places[slot].state != absent }

func (l *line) remove(slot int) {
	if !l.has(slot) {
		return
	}
	if l.places[slot].state == queued {
		l.unwritten--
	}
	l.places[slot].state = absent
}

// take marks the oldest queued slot as written, and returns it. There must be one.
func (l *line) take() (slot int) {
	for found := false; !found; l.next++ {
		slot = l.queue[l.next]
		l.places[slot].listed = false
		found = l.places[slot].state == queued
	}
	l.places[slot].state = written
	l.unwritten--
	if l.next > len(l.queue)/2 {
		l.queue = slices.Delete(l.queue, 0, l.next)
		l.next = 0
	}
	return slot
}

// arrange asks again, with the same keys: a reshard moves remembered replies too.
func (x *exchange) arrange(links []*link) error {
	router, err := x.router.next(links)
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
	for slot, place := range line.places {
		if place.state == written {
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
		if reply.Outcome == frame.Deferred {
			x.park(reply.Noticed())
			continue
		}
		reply.Payload = slices.Clone(reply.Payload)
		x.takeReply(index, reply)
	}
}

// takeReply makes the outcome of a broadcast its first failure, or else shard 0's reply.
func (x *exchange) takeReply(index int, reply frame.Reply) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	r := x.requestWith(reply.ID)
	if r == nil || !x.lines[index].has(r.slot) {
		return
	}
	x.lines[index].remove(r.slot)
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
	if line.unwritten > 0 && line.unwritten < min(len(x.requests), maxRequests)/2 {
		x.mutex.Unlock()
		runtime.Gosched()
		x.mutex.Lock()
	}
	for line.unwritten > 0 && len(frames) < frame.BatchBytes {
		frames = append(frames, x.requests[line.take()].frame...)
	}
	return frames
}
