package sim

import (
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

func newTallyClient(n *network, name string, hello frame.Hello, role clientRole, addresses []string) *client {
	c := newClient(n, name, hello, role, addresses...)
	c.hello.Model = "tally"
	return c
}

// shardClient keeps a line to each shard, and follows reshards as package client does.
type shardClient struct {
	*network
	name    string
	hello   frame.Hello
	newRole func(index int) clientRole

	lines   []*shardLine
	owners  *shard.Owners
	routing shard.Routing
	open    bool // every line has been welcomed since the layout was last learnt
}

// shardLine is the connection to one shard. Its role is silent until all are open.
type shardLine struct {
	*client
	owner *shardClient
	inner clientRole
	met   bool
	place shard.Place
}

// follow replaces every line with those of a layout.
func (c *shardClient) follow(layout shard.Layout) {
	for _, l := range c.lines {
		l.close()
	}
	c.lines = nil
	c.owners = shard.OwnersAmong(len(layout))
	c.open = false
	for index, addresses := range layout {
		hello := c.hello
		hello.To = shard.Place{Index: index, Count: len(layout)}
		l := &shardLine{owner: c, inner: c.newRole(index)}
		l.client = newTallyClient(c.network, c.name, hello, l, addresses)
		l.onMoved = c.moved
		c.lines = append(c.lines, l)
	}
}

func (c *shardClient) moved(to string) {
	c.tracef("%s: follows the app to %s", c.name, to)
	layout, err := shard.ParseLayout(to)
	if err != nil {
		c.failf("%s: %v", c.name, err)
		return
	}
	c.follow(layout)
}

func (c *shardClient) wake() {
	for _, l := range c.lines {
		l.wake()
	}
}

// isFor reports whether a message goes to a shard.
func (c *shardClient) isFor(index int, m transport.Message) bool {
	partition := c.routing.Partition(m.Type, m.Payload)
	return len(c.lines) == 1 || partition == shard.Broadcast || int(c.owners[partition]) == index
}

func (l *shardLine) welcomed(w frame.Welcome) {
	c := l.owner
	l.met = true
	l.place = w.Place
	l.inner.welcomed(w)
	if c.open || slices.ContainsFunc(c.lines, func(other *shardLine) bool { return !other.met }) {
		return
	}
	routing, err := shard.DecodeRouting(w.Routing)
	if err != nil {
		c.failf("%s: %v", c.name, err)
	}
	c.routing = routing
	c.open = true
	c.hello.Again = true
	for _, other := range c.lines {
		other.hello.To.Generation = c.lines[0].place.Generation + 1
	}
	c.wake()
}

func (l *shardLine) received(b block.Block) error { return l.inner.received(b) }

func (l *shardLine) speak(out []byte) []byte {
	if !l.owner.open {
		return out
	}
	return l.inner.speak(out)
}

// shardSender numbers its messages once, and sends each shard a sparse batch.
type shardSender struct {
	shardClient
	messages []transport.Message
	acked    uint64 // by every shard
	windows  []*sendWindow
}

// sendWindow is how far one shard has got.
type sendWindow struct {
	sender         *shardSender
	index          int
	acked, written uint64
}

func newShardSender(n *network, name string, layout shard.Layout) *shardSender {
	s := &shardSender{shardClient: shardClient{network: n, name: name, hello: frame.Hello{Channel: "adds"}}}
	s.newRole = func(index int) clientRole {
		s.windows = append(s.windows[:index], &sendWindow{sender: s, index: index, acked: s.acked})
		return s.windows[index]
	}
	s.follow(layout)
	return s
}

func (s *shardSender) send(messageType uint32, payload []byte) {
	s.messages = append(s.messages, transport.Message{Type: messageType, Payload: payload})
	s.wake()
}

func (w *sendWindow) welcomed(welcome frame.Welcome) {
	s := w.sender
	if welcome.Watermark.Seq < w.acked {
		s.failf("%s: shard %d is at message %d, after %d was acked", s.name, w.index, welcome.Watermark.Seq, w.acked)
	}
	w.acknowledge(welcome.Watermark.Seq)
	w.written = w.acked
}

func (w *sendWindow) received(b block.Block) error {
	ack, err := frame.ParseAck(b)
	w.acknowledge(ack.Seq)
	return err
}

func (w *sendWindow) acknowledge(seq uint64) {
	s := w.sender
	w.acked = max(w.acked, seq)
	s.acked = w.acked
	for _, other := range s.windows {
		s.acked = min(s.acked, other.acked)
	}
}

func (w *sendWindow) speak(out []byte) []byte {
	s := w.sender
	for w.written < uint64(len(s.messages)) {
		batch := frame.Batch{First: transport.Position{Epoch: 1, Seq: w.written + 1}}
		unwritten := s.messages[w.written:]
		for _, m := range unwritten[:min(1+s.random.IntN(20), len(unwritten))] {
			batch.Packed = frame.Pack(batch.Packed, m.Type, m.Payload)
			w.written++
		}
		out = batch.AppendChosen(out, new([]byte), func(m transport.Message) bool { return s.isFor(w.index, m) })
	}
	return out
}

// shardCaller makes one request at a time, and asks again with the same key wherever its shard has gone.
type shardCaller struct {
	shardClient
	queue   []shardCall   // the first is under way
	serial  uint64        // of the first
	retryAt time.Duration // before which it is not sent again
}

type shardCall struct {
	message transport.Message
	onShard int // for a survey; any other goes by its key
	check   func(reply []byte)
}

// callLine is a caller's role on one shard.
type callLine struct {
	caller  *shardCaller
	index   int
	written uint64 // the serial last sent on this connection
}

func newShardCaller(n *network, name, channel string, layout shard.Layout) *shardCaller {
	c := &shardCaller{shardClient: shardClient{network: n, name: name, hello: frame.Hello{Mode: frame.Call, Channel: channel}}, serial: 1}
	c.newRole = func(index int) clientRole { return &callLine{caller: c, index: index} }
	c.follow(layout)
	return c
}

func (c *shardCaller) call(call shardCall) {
	c.queue = append(c.queue, call)
	c.wake()
}

func (l *callLine) welcomed(frame.Welcome) { l.written = 0 }

func (l *callLine) speak(out []byte) []byte {
	c := l.caller
	if len(c.queue) == 0 || l.written == c.serial || c.now < c.retryAt {
		return out
	}
	call := c.queue[0]
	isSurvey := call.message.Type == tally.TypeOfSurvey
	if isSurvey && call.onShard != l.index || !isSurvey && !c.isFor(l.index, call.message) {
		return out
	}
	l.written = c.serial
	request := frame.Request{ID: c.serial, Key: c.name, Serial: c.serial, Message: call.message}
	return request.AppendTo(out)
}

func (l *callLine) received(b block.Block) error {
	c := l.caller
	reply, err := frame.ParseReply(b)
	if err != nil {
		return err
	}
	switch {
	case reply.Outcome == frame.Deferred:
		return nil
	case reply.Outcome == frame.Busy:
		l.written = 0
		c.retryAt = c.now + c.about(20*time.Millisecond)
		c.after(c.retryAt-c.now, c.wake)
		return nil
	}
	if reply.ID != c.serial || reply.Outcome != frame.Done {
		c.failf("%s: shard %d answered request %d with %+v: %s", c.name, l.index, c.serial, reply, reply.Payload)
		return nil
	}
	c.queue[0].check(reply.Payload)
	if c.chance(0.1) { // as if the reply had been lost; a reshard may come before the retry
		l.written = 0
		c.retryAt = c.now + c.about(200*time.Millisecond)
		return nil
	}
	c.queue = c.queue[1:]
	c.serial++
	c.wake()
	return nil
}

// newShardSubscriber merges the shards' totals. Each shard has positions of its own, by which repeats are dropped.
func newShardSubscriber(n *network, layout shard.Layout, check func(from shard.Place, m transport.Message)) *shardClient {
	c := &shardClient{network: n, name: "subscriber", hello: frame.Hello{Mode: frame.Subscribe, Channel: "totals"}}
	positions := map[int]*transport.Position{}
	c.newRole = func(index int) clientRole {
		if positions[index] == nil {
			positions[index] = new(transport.Position)
		}
		return &readLine{last: positions[index], check: func(m transport.Message) { check(c.lines[index].place, m) }}
	}
	c.follow(layout)
	return c
}

// readLine is a subscriber's role on one shard.
type readLine struct {
	check func(transport.Message)
	last  *transport.Position
	told  transport.Position
}

func (l *readLine) welcomed(frame.Welcome) { l.told = transport.Position{} }

func (l *readLine) received(b block.Block) error {
	batch, err := frame.ParseBatch(b)
	for !batch.Empty() {
		m := batch.Pop()
		if m.Position.After(*l.last) {
			*l.last = m.Position
			l.check(m)
		}
	}
	return err
}

func (l *readLine) speak(out []byte) []byte {
	if l.told == *l.last {
		return out
	}
	l.told = *l.last
	return frame.AppendAck(out, l.told)
}
