package sim

import (
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/transport"
)

// shardCaller makes one request at a time, and asks again with the same key wherever its shard has gone.
type shardCaller struct {
	shardClient
	queue   []shardCall   // the first is under way
	serial  uint64        // of the first
	retryAt time.Duration // before which it is not sent again
	roles   []*callLine
}

type shardCall struct {
	message transport.Message
	key     string                               // empty for one that has no idempotency key of its own
	onShard *int                                 // nil if it goes by its message's key
	check   func(reply frame.Reply, isLost bool) // is given each shard's outcome, each time that it comes
	done    func()                               // may be nil
}

// callLine is a caller's role on one shard.
type callLine struct {
	caller   *shardCaller
	index    int
	written  uint64 // the serial last sent on this connection
	answered uint64 // the serial last answered
}

func (a *App) newCaller(name, channel string) *shardCaller {
	c := &shardCaller{shardClient: a.newClient(name, frame.Call, channel), serial: 1}
	c.hello.Instance = uint64(a.callers) // or callers of one name would displace each other
	c.newRole = func(index int) clientRole {
		c.roles = append(c.roles[:index], &callLine{caller: c, index: index})
		return c.roles[index]
	}
	c.follow(a.addresses[:1])
	return c
}

func (c *shardCaller) call(call shardCall) {
	c.queue = append(c.queue, call)
	c.wake()
}

// isAwaited reports whether the call under way is for this shard, which has yet to answer it.
func (l *callLine) isAwaited() bool {
	c := l.caller
	switch {
	case len(c.queue) == 0, l.answered == c.serial:
		return false
	case c.queue[0].onShard != nil:
		return *c.queue[0].onShard == l.index
	}
	return c.isFor(l.index, c.queue[0].message)
}

func (l *callLine) welcomed(frame.Welcome) { l.written = 0 }

func (l *callLine) speak(out []byte) []byte {
	c := l.caller
	if l.written == c.serial || c.now < c.retryAt || !l.isAwaited() {
		return out
	}
	l.written = c.serial
	call := c.queue[0]
	request := frame.Request{ID: c.serial, Key: c.name, Serial: c.serial, Message: call.message}
	if call.key != "" {
		request.Key = call.key
		request.Serial = 0
	}
	return request.AppendTo(out)
}

func (l *callLine) received(b block.Block) error {
	c := l.caller
	reply, err := frame.ParseReply(b)
	switch {
	case err != nil, reply.Outcome == frame.Deferred:
		return err
	case reply.ID != c.serial:
		c.failf("%s: shard %d answered request %d with %+v: %s", c.name, l.index, c.serial, reply, reply.Payload)
		return nil
	case reply.Outcome == frame.Busy:
		l.askAgain(20 * time.Millisecond)
		return nil
	}
	call := c.queue[0]
	isLost := !c.calm && c.chance(0.1) // a reshard may come before the retry
	call.check(reply, isLost)
	if isLost {
		l.askAgain(200 * time.Millisecond)
		return nil
	}
	l.answered = c.serial
	if slices.ContainsFunc(c.roles, (*callLine).isAwaited) {
		return nil
	}
	c.queue = c.queue[1:]
	c.serial++
	c.wake()
	if call.done != nil {
		call.done()
	}
	return nil
}

func (l *callLine) askAgain(pause time.Duration) {
	c := l.caller
	l.written = 0
	c.retryAt = c.now + c.about(pause)
	c.after(c.retryAt-c.now, c.wake)
}
