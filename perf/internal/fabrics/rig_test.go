package fabrics

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/fabrics/echo"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/fabric"
)

const (
	keys     = 16
	patience = 80 * time.Second
)

// The two ends of every transport.
type (
	sender interface {
		Send(ctx context.Context, messageType uint32, payload []byte) error
		Flush(context.Context) error
		Close(context.Context) error
	}
	receiver interface {
		Next(context.Context) (transport.Message, error)
		Ack()
		Close() error
	}
)

// transcript is the log of some processes. A test that fails shows its end.
type transcript struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (l *transcript) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(p)
}

func (l *transcript) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.String()
}

func newGroup(t *testing.T) (*launch.Group, context.Context, *transcript) {
	log := new(transcript)
	group, ctx := launch.NewGroup(t.Context(), log)
	t.Cleanup(func() {
		if group.Close(); t.Failed() {
			text := log.String()
			t.Log("\n" + text[max(0, len(text)-6000):])
		}
	})
	return group, ctx, log
}

// rig is one test's pair of echo, with a topic on each side. Direct TCP has no server.
type rig struct {
	*testing.T
	kind   Kind
	server Server

	ctx          context.Context
	dir          string
	group        *launch.Group
	log          *transcript
	pings, pongs topic
	pair         launch.Pair

	sent    atomic.Uint64 // pings are numbered from 0
	next    [keys]uint64  // how many pongs of each key have come
	handled map[uint64]bool

	lastPong transport.Position // that expectRest has read
}

var topicsMade atomic.Int64

func newRig(t *testing.T, kind Kind, server Server) *rig {
	r := &rig{T: t, kind: kind, server: server, dir: t.TempDir(), handled: map[uint64]bool{}}
	group, ctx, log := newGroup(t)
	ctx, cancel := context.WithTimeout(ctx, patience)
	t.Cleanup(cancel)
	if r.group, r.ctx, r.log = group, ctx, log; server != nil {
		r.pings, r.pongs = r.newTopic(), r.newTopic()
	}
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) newTopic() topic {
	name := fmt.Sprint("topic", topicsMade.Add(1))
	url, err := r.server.Topic(r.ctx, name)
	r.must(err)
	return topic{name, url}
}

func (t topic) with(param string) topic {
	if strings.Contains(t.url, "?") {
		return topic{t.name, t.url + "&" + param}
	}
	return topic{t.name, t.url + "?" + param}
}

func (r *rig) consuming() []string {
	if r.server == nil {
		return nil
	}
	return []string{"--consume", "pings=" + r.pings.url}
}

func (r *rig) bridged() []string {
	if r.server == nil {
		return nil
	}
	return append(r.consuming(), "--publish", "pongs="+r.pongs.url)
}

func (r *rig) command(flags []string) []string {
	command := child(append([]string{"node", "--log-format=text"}, flags...)...)
	return command
}

func (r *rig) startPair(flags []string) {
	var err error
	r.pair, err = r.group.NewPair("echo", r.dir, r.command(flags)...)
	r.must(err)
	r.must(r.pair.Start(r.ctx))
}

// startAlone is for tests that have no failover.
func (r *rig) startAlone(name string, flags []string) *launch.Node {
	n, err := r.group.StartAlone(r.ctx, name, r.dir, r.command(flags)...)
	r.must(err)
	r.pair = launch.Pair{n, n}
	return n
}

func (r *rig) addresses() string {
	if r.pair[0] == r.pair[1] {
		return r.pair[0].Address
	}
	return r.pair.Addresses()
}

func (r *rig) logger() *slog.Logger { return slog.New(slog.NewTextHandler(r.log, nil)) }

func (r *rig) channel(on topic, name string) *fabric.Channel {
	c, err := r.kind.channelOn(on.url, name)
	r.must(err)
	return c
}

func (r *rig) dial() (s sender) {
	var err error
	if r.server == nil {
		s, err = client.Dial(r.ctx, r.addresses(), echo.Pings.Name(), client.Options{Logger: r.logger()})
	} else {
		s, err = r.channel(r.pings, "pings").Publish(r.ctx, fabric.Options{Logger: r.logger()})
	}
	r.must(err)
	r.Cleanup(func() { _ = s.Close(r.ctx) })
	return s
}

// subscribe starts after all that another has returned, unless that is nil.
func (r *rig) subscribe(after receiver) receiver {
	if r.server == nil {
		return r.subscribeDirectly(after)
	}
	options := fabric.Options{Logger: r.logger()}
	if last, ok := after.(*fabric.Subscriber); ok {
		options.After = last.Marks()
	}
	s, err := r.channel(r.pongs, "pongs").Subscribe(r.ctx, options)
	r.must(err)
	r.Cleanup(func() { s.Close() })
	return s
}

func (r *rig) subscribeDirectly(after receiver) receiver {
	options := client.Options{Name: "test", Logger: r.logger()}
	if last, ok := after.(*client.Subscriber); ok {
		options.After = last.Position()
	}
	s, err := client.Subscribe(r.ctx, r.addresses(), echo.Pongs.Name(), options)
	r.must(err)
	r.Cleanup(func() { s.Close() })
	return s
}

// send sends pings like one that is given.
func (r *rig) send(s sender, count int, like echo.Ping) error {
	for range count {
		like.Number = r.sent.Add(1) - 1
		like.Key = uint32(like.Number % keys)
		if err := s.Send(r.ctx, echo.TypeOfPing, like.AppendTo(nil)); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) publish(s sender, count int) {
	r.Helper()
	r.must(errors.Join(r.send(s, count, echo.Ping{}), s.Flush(r.ctx)))
}

// take reads pongs, and checks that each ping was handled once, in its key's order.
func (r *rig) take(from receiver, count uint64, ack bool) error {
	if r.kind.Unordered {
		return r.takeInAnyOrder(from, count, ack)
	}
	for range count {
		m, err := from.Next(r.ctx)
		if err != nil {
			return fmt.Errorf("after %d of %d pongs: %w", len(r.handled), r.sent.Load(), err)
		}
		var pong echo.Pong
		if err := pong.Decode(m.Payload); err != nil {
			return err
		} else if want := r.next[pong.Key]*keys + uint64(pong.Key); pong.Number != want {
			return fmt.Errorf("key %d: got pong %d, want %d", pong.Key, pong.Number, want)
		} else if r.handled[pong.Handled] || pong.Handled > r.sent.Load() {
			return fmt.Errorf("pong %d has the count %d, with %d pings sent", pong.Number, pong.Handled, r.sent.Load())
		}
		r.next[pong.Key]++
		if r.handled[pong.Handled] = true; ack {
			from.Ack()
		}
	}
	return nil
}

// expectAll reads the rest. A last ping for each key then shows up any repeat before it.
func (r *rig) expectAll(s sender, from receiver) {
	r.Helper()
	r.must(r.take(from, r.sent.Load()-uint64(len(r.handled)), true))
	r.publish(s, keys)
	r.must(r.take(from, keys, true))
}

// underLoad runs each fault while messages flow, and waits for them to flow again.
func (r *rig) underLoad(faults ...func()) {
	s, from := r.dial(), r.subscribe(nil)
	load, stop := context.WithCancel(r.ctx)
	var sending sync.WaitGroup
	defer sending.Wait()
	defer stop()
	var failure error
	sending.Go(func() {
		for load.Err() == nil && failure == nil {
			if failure = r.send(s, 10, echo.Ping{}); r.sent.Load()%200 == 0 {
				failure = errors.Join(failure, s.Flush(r.ctx)) // or an outage would only grow a backlog
			}
			time.Sleep(2 * time.Millisecond)
		}
	})
	r.must(r.take(from, 100, true))
	for _, fault := range faults {
		fault()
		r.must(r.take(from, r.sent.Load()-uint64(len(r.handled))+100, true))
	}
	stop()
	sending.Wait()
	r.must(failure)
	r.expectAll(s, from)
	if strings.Contains(r.log.String(), "missing") {
		r.Error("a loss was reported")
	}
}

func (r *rig) awaitLog(text string) {
	r.Helper()
	r.must(launch.Await(r.ctx, "the log", func(context.Context) error {
		if !strings.Contains(r.log.String(), text) {
			return fmt.Errorf("it lacks %q", text)
		}
		return nil
	}))
}

func (r *rig) awaitStatus(condition func(admin.Status) bool) {
	r.Helper()
	r.must(r.pair[0].Await(r.ctx, condition))
}

func (r *rig) deadLetters(count int) (letters []transport.DeadLetter) {
	r.Helper()
	from, err := client.Watch(r.ctx, r.addresses(), client.Channel{Model: "echo", Name: transport.DeadLetters}, client.Options{})
	r.must(err)
	defer from.Close()
	letters = make([]transport.DeadLetter, count)
	for i := range letters {
		m, err := from.Next(r.ctx)
		r.must(err)
		r.must(letters[i].Decode(m.Payload))
	}
	return letters
}
