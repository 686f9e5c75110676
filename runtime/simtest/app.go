package simtest

import (
	"fmt"

	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/apptest"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/sim"
	"github.com/tandem-platform/tandem/transport"
)

const maxShards = 8

// App is an app in a simulation. Add every app, and join them, before the first message is sent.
type App struct {
	sim *Sim
	app *sim.App
}

// New adds an app that runs on one pair. Each node calls newHandlers whenever it starts.
func New[H app.Handlers](s *Sim, newHandlers func() H) *App {
	return &App{s, s.system.AddApp(binder(newHandlers), 1, 1)}
}

// NewSharded adds an app that starts with 1 to 8 shards. Storms reshard it, to any number up to one more than that.
func NewSharded[H app.Handlers](s *Sim, shards int, newHandlers func() H) *App {
	if shards < 1 || shards > maxShards {
		s.Failf("a simulated app has from 1 to %d shards, not %d", maxShards, shards)
	}
	return &App{s, s.system.AddApp(binder(newHandlers), shards, shards+1)}
}

func binder[H app.Handlers](newHandlers func() H) func() glue.Binding {
	return func() glue.Binding { return newHandlers().Bind() }
}

// Upgrade gives an app a later version, which the next storm deploys node by node. If the later
// model can be rolled back, nodes go back and forth. A storm ends with every node on the later version.
func Upgrade[H app.Handlers](a *App, newHandlers func() H) { a.app.AddUpgrade(binder(newHandlers)) }

// Link sends one app's requests on a channel to another app, as --call would.
func Link[M any](from, to *App, channel apptest.Channel[M]) {
	from.app.Link(channel.Name().Name, to.app)
}

// Pipe has one app handle what another sends on a channel, as --subscribe would.
func Pipe[M any](from, to *App, channel apptest.Channel[M]) {
	from.app.Pipe(channel.Name().Name, to.app)
}

// Shards returns how many shards the app has now.
func (a *App) Shards() int { return a.app.Shards() }

// DeadLetters returns those that the app has made since they were last asked for. Any that is left at the end fails the run.
func (a *App) DeadLetters() (letters []transport.DeadLetter) {
	for _, m := range a.app.TakeReceived(transport.DeadLetters) {
		var letter transport.DeadLetter
		a.sim.Must(letter.Decode(m.Payload))
		letters = append(letters, letter)
	}
	return letters
}

// Port is a test's access to one channel of an [App].
type Port[M any] struct {
	app     *App
	channel apptest.Channel[M]
	call    sim.Call
}

// On returns a port to one of the app's channels.
func On[M any](a *App, channel apptest.Channel[M]) Port[M] {
	return Port[M]{a, channel, sim.Call{Channel: channel.Name().Name}}
}

// WithKey returns a port whose calls have an idempotency key.
func (p Port[M]) WithKey(key string) Port[M] {
	p.call.Key = key
	return p
}

// OnShard returns a port whose calls go to one shard.
func (p Port[M]) OnShard(index int) Port[M] {
	p.call.OnShard = &index
	return p
}

func (p Port[M]) encode(m M) transport.Message {
	payload, messageType := p.channel.Encode(nil, m)
	return transport.Message{Type: messageType, Payload: payload}
}

// Call has the app handle a message once, and waits for the outcome through any faults. It
// returns the handler's error, or else decodes its reply into reply, unless reply is nil.
func (p Port[M]) Call(m M, reply glue.Message) error {
	p.call.Message = p.encode(m)
	got, err := p.app.app.Call(p.call)
	switch {
	case err != nil, reply == nil:
		return err
	case got.Type != reply.ModelID():
		return fmt.Errorf("the reply has message type %d, and is not a %T", got.Type, reply)
	}
	return reply.Decode(got.Payload)
}

// Send streams a message, after those sent before it on the channel. It does not wait.
func (p Port[M]) Send(m M) { p.app.app.Send(p.call.Channel, p.encode(m)) }

// Received returns the messages that have come from the app on the channel since it was last read.
func (p Port[M]) Received() (messages []M) {
	for _, encoded := range p.app.app.TakeReceived(p.call.Channel) {
		m, err := p.channel.Decode(encoded)
		p.app.sim.Must(err)
		messages = append(messages, m)
	}
	return messages
}
