package interfaces

import (
	"bufio"
	"context"
	"errors"
	"net/rpc"
	"time"

	"github.com/tandem-platform/tandem/perf/internal/peer"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/transport/client"
)

const (
	callers = 256
	burst   = 256 // messages between looks at the clock
)

// drainOutput reads and acks what the app sends, until ctx ends.
func (b *bench) drainOutput(ctx context.Context) error {
	if b.app.out == "" {
		return nil
	}
	output, err := client.Subscribe(ctx, b.pair.Addresses(), client.Channel{Model: b.app.in.Model, Name: b.app.out}, client.Options{Logger: quiet})
	if err != nil {
		return err
	}
	go func() {
		defer output.Close()
		for {
			if _, err := output.Next(ctx); err != nil {
				return
			}
			if !output.Buffered() {
				output.Ack()
			}
		}
	}()
	return nil
}

// populate gives the app its definitions, and then a message for each key.
func (b *bench) populate(ctx context.Context) error {
	if b.app.plan != nil {
		err := b.sendOn(ctx, client.Channel{Model: b.app.in.Model, Name: "definitions"}, func(sender *client.Sender) error {
			for definition := range b.app.plan.Definitions() {
				m := definition.(glue.Message)
				b.app.defined++
				if err := sender.Send(ctx, m.ModelID(), m.AppendTo(nil)); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return b.sendOn(ctx, b.app.in, func(sender *client.Sender) error {
		_, err := b.sending(ctx, sender, b.app.keys)()
		return err
	})
}

// sendOn connects, calls send, and waits for the last ack.
func (b *bench) sendOn(ctx context.Context, channel client.Channel, send func(*client.Sender) error) error {
	sender, err := client.Dial(ctx, b.pair.Addresses(), channel, client.Options{})
	if err != nil {
		return err
	}
	return errors.Join(send(sender), sender.Close(ctx))
}

func (b *bench) sending(ctx context.Context, sender *client.Sender, count int) step {
	var payload []byte
	return func() (_ int, err error) {
		first := b.take(count)
		for i := 0; i < count && err == nil; i++ {
			payload = b.app.appendPayload(payload[:0], first+uint64(i))
			err = sender.Send(ctx, b.app.messageType, payload)
		}
		return count, err
	}
}

func (b *bench) stream(ctx context.Context) (float64, error) {
	before, start := b.next.Load(), time.Now()
	err := b.sendOn(ctx, b.app.in, func(sender *client.Sender) error {
		_, err := b.repeat(b.sending(ctx, sender, burst))
		return err
	})
	return float64(b.next.Load()-before) / time.Since(start).Seconds(), err
}

func (b *bench) bareStream(ctx context.Context) (float64, error) {
	conn, err := peer.Dial(ctx, b.bare.tcp)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	out := bufio.NewWriterSize(conn, 64<<10)
	var number uint64
	return b.repeat(func() (_ int, err error) {
		for end := number + burst; number < end; number++ {
			_, err = out.Write(b.app.appendPayload(out.AvailableBuffer(), number))
		}
		return burst, err
	})
}

func (b *bench) calls(ctx context.Context) (float64, error) {
	caller, err := client.Connect(ctx, b.pair.Addresses(), b.app.in, client.Options{})
	if err != nil {
		return 0, err
	}
	defer caller.Close()
	return b.callAtOnce(func(payload []byte) error {
		_, err := caller.Call(ctx, "", b.app.messageType, payload)
		return err
	})
}

func (b *bench) bareCalls(ctx context.Context) (float64, error) {
	conn, err := peer.Dial(ctx, b.bare.rpc)
	if err != nil {
		return 0, err
	}
	caller := rpc.NewClient(conn)
	defer caller.Close()
	return b.callAtOnce(func(payload []byte) error { return caller.Call("Echo.Echo", payload, new([]byte)) })
}

func (b *bench) callAtOnce(call func(payload []byte) error) (float64, error) {
	steps := make([]step, callers)
	for i := range steps {
		var payload []byte
		steps[i] = func() (int, error) {
			payload = b.app.appendPayload(payload[:0], b.take(1))
			return 1, call(payload)
		}
	}
	return b.repeat(steps...)
}
