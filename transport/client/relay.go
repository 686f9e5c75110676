package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/lobby"
	"github.com/tandem-platform/tandem/internal/rawio"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	maxRelayed   = 4096
	maxGreeting  = 1024
	helloTimeout = 5 * time.Second
)

type relay struct {
	channel  Channel
	server   *secure.Server
	options  Options
	greeting lobby.Lobby
	senders  atomic.Int64

	mutex  sync.Mutex
	shards *shards // never connected, since each Sender checks the cluster for itself
}

// Relay runs a proxy that lets Senders reach one channel of the app at addresses, and none of its other
// channels. It serves until ctx ends, and then closes the listener.
//
// Sequence numbers and acks pass through unchanged, so the relay holds no state: a message is acked
// only once it is stable in the app, and a relay that dies loses nothing. It accepts up to 4,096
// Senders.
//
// If server is not nil, the relay accepts only the Senders to which server grants the scope write, and
// the listener should come from server.Listen. Relay uses only the Logger and Credentials of options.
func Relay(ctx context.Context, listener net.Listener, addresses string, channel Channel, server *secure.Server, options Options) (err error) {
	defer listener.Close()
	r := &relay{channel: channel, server: server, options: Options{Logger: options.Logger, Credentials: options.Credentials}}
	if r.shards, err = newShards(frame.Send, addresses, channel, r.options); err != nil {
		return err
	}
	var relayed sync.WaitGroup
	defer relayed.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { listener.Close() })
	for conn := range lobby.Arrivals(listener, r.options.logger()) {
		r.greeting.MakeRoom(maxGreeting)
		r.greeting.Enter(conn)
		lobby.SlotOf(conn).Idle()
		relayed.Go(func() { r.serve(ctx, conn) })
	}
	if ctx.Err() == nil {
		return net.ErrClosed
	}
	return nil // closing the listener is how it stops
}

func (r *relay) serve(ctx context.Context, conn net.Conn) {
	hangUp := func() { lobby.HangUp(conn) }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	hello, grant, err := r.admit(conn)
	r.greeting.Leave(conn)
	slot := lobby.SlotOf(conn)
	slot.Busy()
	var refusal *frame.Refusal
	if err != nil {
		refusal = &frame.Refusal{Final: !errors.As(err, new(net.Error)), Reason: err.Error()}
	} else {
		defer grant.OnRevoke(hangUp)()
		refusal = r.pass(ctx, rawio.Wrap(conn), slot, hello)
	}
	if refusal != nil {
		_, _ = conn.Write(refusal.AppendTo(nil))
	}
}

func (r *relay) admit(conn net.Conn) (hello frame.Hello, grant secure.Grant, err error) {
	if hello, err = readHello(conn); err != nil {
		return hello, grant, err
	}
	if grant, err = r.server.GrantOn(r.channel.Name, secure.IdentityOn(conn), secure.Token(hello.Token)); err == nil {
		err = grant.Check(secure.Write)
	}
	if err != nil {
		r.server.Refused(conn.RemoteAddr().String(), err)
	} else if hello.Mode != frame.Send || hello.Channel != r.channel.Name || hello.Model != r.channel.Model {
		err = fmt.Errorf("this address only takes messages for channel %s of model %s", r.channel.Name, r.channel.Model)
		r.options.logger().Warn("refused a connection", "from", conn.RemoteAddr(), "error", err)
	}
	return hello, grant, err
}

func (r *relay) pass(ctx context.Context, sender net.Conn, slot *lobby.Slot, hello frame.Hello) *frame.Refusal {
	defer r.senders.Add(-1)
	if r.senders.Add(1) > maxRelayed {
		return &frame.Refusal{Reason: fmt.Sprintf("this relay has its limit of %d senders", maxRelayed)}
	}
	onward, ok := slot.Another()
	if !ok {
		return &frame.Refusal{Reason: lobby.ErrNoFiles.Error()}
	}
	defer onward.Release()
	ctx, cancel := context.WithTimeout(ctx, frame.HelloTimeout)
	defer cancel()
	app, refusal := r.connect(ctx, hello)
	if refusal != nil {
		return refusal
	}
	var back sync.WaitGroup
	back.Go(func() {
		defer lobby.HangUp(sender)
		defer app.Close()
		_, err := sender.Write(app.welcome.AppendTo(nil))
		for err == nil {
			var b block.Block
			if b, err = app.frames.Next(); err == nil {
				_, err = sender.Write(b)
			}
		}
	})
	// Whichever side fails, the Sender dials again and resends.
	// Hiding the types keeps Copy from splicing, which takes more system calls for small writes.
	_, _ = io.CopyBuffer(struct{ io.Writer }{app}, struct{ io.Reader }{sender}, make([]byte, frame.BatchBytes))
	app.Close()
	back.Wait()
	return nil
}

// connect reaches the shard that a Sender wants, or tells it how many there are.
func (r *relay) connect(ctx context.Context, hello frame.Hello) (app *link, _ *frame.Refusal) {
	r.mutex.Lock()
	dialers := r.shards.dialers
	r.mutex.Unlock()
	if max(hello.To.Count, 1) == len(dialers) {
		var err error
		if app, err = new(dialers[hello.To.Index]).connect(ctx, hello); err == nil {
			return app, nil
		}
		r.mutex.Lock()
		err = r.shards.follow(err)
		dialers = r.shards.dialers
		r.mutex.Unlock()
		if err != nil {
			return nil, &frame.Refusal{Final: frame.IsFinal(err), Reason: err.Error()}
		}
	}
	return nil, &frame.Refusal{Final: true, Reason: fmt.Sprintf("the app has %d shards", len(dialers)), Moved: frame.Relayed + strings.Repeat(".", len(dialers))}
}

// readHello cannot read too far: a client sends nothing more until it is welcomed.
func readHello(conn net.Conn) (frame.Hello, error) {
	if err := conn.SetReadDeadline(time.Now().Add(helloTimeout)); err != nil {
		return frame.Hello{}, err
	}
	b, err := block.NewScanner(conn, frame.MaxHelloBytes).Next()
	if err != nil {
		return frame.Hello{}, fmt.Errorf("malformed frame: %w", err)
	}
	hello, err := frame.ParseHello(b)
	return hello, errors.Join(err, conn.SetReadDeadline(time.Time{}))
}
