// Package apptest runs an app's handlers in a test, with no socket, file or
// goroutine. The engine is the real one, and so is the backup that it feeds.
package apptest

import (
	"errors"
	"log/slog"
	"math"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/frame"
)

// App is an app under test.
type App struct {
	// Now is the time that handlers see. It stands still unless the test moves it.
	Now time.Time

	t               testing.TB
	bind            func() glue.Binding
	primary, backup *engine.Engine
	epoch, sent     uint64
	payload, packed []byte
}

// New starts an app with an empty state.
func New[H app.Handlers](t testing.TB, newHandlers func() H) *App {
	t.Helper()
	a := &App{Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), t: t, bind: func() glue.Binding { return newHandlers().Bind() }}
	a.backup = a.newEngine()
	a.promote()
	return a
}

func (a *App) newEngine() *engine.Engine {
	e, err := engine.New(a.bind(), engine.Config{
		Outbox:      outbox.Config{MemoryBytes: math.MaxInt64, LimitBytes: math.MaxInt64, ChunkBytes: frame.BatchBytes},
		RecordBytes: frame.BatchBytes, Log: slog.New(slog.NewTextHandler(a.t.Output(), nil)),
		Elapsed: func() time.Duration { return 0 }, Overdue: func() bool { return false },
	})
	a.must(err)
	return e
}

func (a *App) must(err error) {
	if err != nil {
		a.t.Helper()
		a.t.Fatalf("apptest: %v", err)
	}
}

// Failover replaces the primary with its backup, whose handlers have run
// nothing but their derive hooks, and builds a new backup from a snapshot.
// Whatever the app wrongly keeps outside its state is gone afterwards.
func (a *App) Failover() {
	a.t.Helper()
	a.replicate() // the acks of what the test has received
	a.promote()
}

func (a *App) promote() {
	a.primary, a.backup = a.backup, a.newEngine()
	for scan := a.primary.BeginScan(); !scan.Done(); {
		scan.Advance(frame.BatchBytes)
		for chunks := scan.Take(); len(chunks) > 0; chunks = chunks[len(block.First(chunks)):] {
			a.must(a.backup.Restore(block.First(chunks).Body()))
		}
	}
	a.epoch++
	a.primary.Lead()
	a.primary.Begin(a.epoch, a.Now)
	a.replicate()
}

func (a *App) replicate() {
	record, err := journal.ParseRecord(a.primary.Seal(a.primary.Last().Seq, false))
	a.must(err)
	a.must(a.backup.Apply(record))
	a.primary.Release(record.Seq)
}

func (a *App) channel(name string) *engine.Channel {
	c := a.primary.Channel(name)
	if c == nil {
		a.must(errors.New("the app has no channel " + name))
	}
	return c
}

// take passes each message that waits on a channel to visit, and acks it.
func (a *App) take(name string, visit func(transport.Message)) {
	c := a.channel(name)
	var cursor outbox.Cursor
	for batch := c.Read(&cursor); !batch.Empty(); batch = c.Read(&cursor) {
		for !batch.Empty() {
			visit(batch.Pop())
		}
		c.Ack(cursor.After)
	}
}

// Channel is a generated channel, whose messages are of type M.
type Channel[M any] interface {
	Name() client.Channel
	Encode(b []byte, m M) ([]byte, uint16)
	Decode(transport.Message) (M, error)
}

// Port is one channel of an App.
type Port[M any] struct {
	app     *App
	channel Channel[M]
}

// On returns a port to one of the app's channels.
func On[M any](a *App, channel Channel[M]) Port[M] { return Port[M]{a, channel} }

// Send has the app process a message. If that becomes a dead letter, it returns the cause.
func (p Port[M]) Send(m M) (cause error) {
	a := p.app
	var messageType uint16
	a.payload, messageType = p.channel.Encode(a.payload[:0], m)
	if len(a.payload) > transport.MaxMessageBytes {
		return transport.ErrTooLarge
	}
	a.packed, a.sent = frame.Pack(a.packed[:0], messageType, a.payload), a.sent+1
	a.primary.Begin(a.epoch, a.Now)
	a.primary.Process("test", a.channel(p.channel.Name().Name), &frame.Batch{First: transport.Position{Seq: a.sent}, Packed: a.packed})
	a.replicate()
	a.take(transport.DeadLetters, func(m transport.Message) {
		var letter transport.DeadLetter
		a.must(letter.Decode(m.Payload))
		cause = errors.New(letter.Cause)
	})
	return cause
}

// Received returns what the app has sent on the channel since the last call.
func (p Port[M]) Received() (messages []M) {
	p.app.take(p.channel.Name().Name, func(encoded transport.Message) {
		m, err := p.channel.Decode(encoded)
		p.app.must(err)
		messages = append(messages, m)
	})
	return messages
}

// Discard drops what the app has sent on the channel, and returns how many
// messages that was. Unlike Received, it allocates nothing.
func (p Port[M]) Discard() (count int) {
	p.app.take(p.channel.Name().Name, func(transport.Message) { count++ })
	return count
}
