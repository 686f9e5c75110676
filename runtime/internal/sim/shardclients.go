package sim

import (
	"slices"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

// shardClient keeps a line to each shard, and follows reshards as package client does.
type shardClient struct {
	*network
	name    string
	hello   frame.Hello
	newRole func(index int) clientRole
	patient bool

	layout  shard.Layout
	lines   []*shardLine
	owners  *shard.Owners
	routing shard.Routing
	open    bool // every line has been welcomed since the layout was last learnt
}

// newClient returns one that has yet to be given its role, and to follow the app.
func (a *App) newClient(name string, mode frame.Mode, channel string) shardClient {
	hello := frame.Hello{Mode: mode, Model: a.Name, Channel: channel}
	if declared := a.Model().Channel(channel); declared != nil {
		hello.Model = declared.Model
	}
	return shardClient{network: a.network, name: name, hello: hello, patient: len(a.versions) > 1}
}

// shardLine is the connection to one shard. Its role is silent until all are open.
type shardLine struct {
	*client
	owner   *shardClient
	inner   clientRole
	met     bool
	routing string
	place   shard.Place
}

// follow replaces every line with those of a layout.
func (c *shardClient) follow(layout shard.Layout) {
	for _, l := range c.lines {
		l.close()
	}
	c.layout = layout
	c.lines = nil
	c.owners = shard.OwnersAmong(len(layout))
	c.open = false
	for index, addresses := range layout {
		hello := c.hello
		hello.To = shard.Place{Index: index, Count: len(layout)}
		l := &shardLine{owner: c, inner: c.newRole(index)}
		l.client = newClient(c.network, c.name, hello, l, addresses...)
		l.patient = c.patient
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
	if partition == shard.Keyless {
		return index == 0
	}
	return len(c.lines) == 1 || partition == shard.Broadcast || int(c.owners[partition]) == index
}

func (l *shardLine) welcomed(w frame.Welcome) {
	c := l.owner
	if l.met && w.Routing != l.routing { // the shard has another model
		c.follow(c.layout)
		return
	}
	l.met = true
	l.routing = w.Routing
	l.place = w.Place
	l.inner.welcomed(w)
	if c.open || slices.ContainsFunc(c.lines, func(other *shardLine) bool { return !other.met }) {
		return
	}
	routing, err := shard.DecodeRouting(c.lines[0].routing)
	if err != nil {
		c.failf("%s: %v", c.name, err)
	}
	routing.Learn(c.routing)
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

func (a *App) newSender(name, channel string) *shardSender {
	s := &shardSender{shardClient: a.newClient(name, frame.Send, channel)}
	s.newRole = func(index int) clientRole {
		s.windows = append(s.windows[:index], &sendWindow{sender: s, index: index, acked: s.acked})
		return s.windows[index]
	}
	s.follow(a.addresses[:1])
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

// subscribe merges the shards' totals. Each shard has positions of its own, by which repeats are dropped.
func (a *App) subscribe(channel string, check func(from shard.Place, m transport.Message)) {
	c := new(a.newClient(a.Name+"-reader-of-"+channel, frame.Subscribe, channel))
	roles := map[int]*subscriber{}
	c.newRole = func(index int) clientRole {
		if roles[index] == nil {
			roles[index] = &subscriber{check: func(m transport.Message) {
				if m.Position.After(roles[index].last) {
					check(c.lines[index].place, m)
				}
			}}
		}
		return roles[index]
	}
	c.follow(a.addresses[:1])
	a.subscribers = append(a.subscribers, c)
}
