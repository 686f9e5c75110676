package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/shard"
)

var ordersChannel = client.Channel{Model: "shop", Name: "orders"}

// accepted is a client's connection to a scripted node, after its hello.
type accepted struct {
	net.Conn
	frames *block.Scanner
	hello  frame.Hello
}

func (c accepted) write(frames []byte) bool {
	_, err := c.Write(frames)
	return err == nil
}

// scriptedNode runs serve for one connection at a time, and hangs up when serve returns.
func scriptedNode(t *testing.T, serve func(accepted)) (ctx context.Context, address string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			stop := context.AfterFunc(ctx, func() { conn.Close() })
			c := accepted{Conn: conn, frames: block.NewScanner(conn, frame.MaxBytes)}
			first, err := c.frames.Next()
			if err == nil {
				c.hello, err = frame.ParseHello(first)
			}
			if err == nil {
				serve(c)
			}
			stop()
			conn.Close()
		}
	})
	t.Cleanup(func() {
		cancel()
		listener.Close()
		serving.Wait()
	})
	return ctx, listener.Addr().String()
}

func welcomeAt(seq uint64) []byte {
	welcome := frame.Welcome{Cluster: "c"}
	if seq > 0 {
		welcome.Watermark = transport.Position{Epoch: 1, Seq: seq}
	}
	return welcome.AppendTo(nil)
}

func named(name string) client.Options {
	return client.Options{Name: name, Logger: slog.New(slog.DiscardHandler)}
}

func TestASenderResendsWhatEachNewPrimaryLacks(t *testing.T) {
	const count = 300
	for seed := range uint64(5) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			var mutex sync.Mutex
			var handled []string // its length is the node's watermark
			acked := 0
			// take handles a batch, and reports whether the primary survives it.
			take := func(batch frame.Batch) (ack transport.Position, alive bool) {
				mutex.Lock()
				defer mutex.Unlock()
				for !batch.Empty() {
					handled = append(handled, string(batch.Pop().Payload))
					if random.IntN(30) == 0 { // the next primary has any part of what was not acked
						handled = handled[:acked+random.IntN(len(handled)-acked+1)]
						return ack, false
					}
				}
				acked = len(handled)
				return transport.Position{Epoch: 1, Seq: uint64(acked)}, true
			}
			ctx, address := scriptedNode(t, func(c accepted) {
				acked = len(handled) // a welcome acks all that the node has
				for alive := c.write(welcomeAt(uint64(acked))); alive; {
					b, err := c.frames.Next()
					if err != nil {
						return
					}
					batch, err := frame.ParseBatch(b)
					if err != nil {
						t.Error(err)
						return
					}
					ack, survived := take(batch)
					alive = survived && c.write(frame.AppendAck(nil, ack))
				}
			})
			sender, err := client.Dial(ctx, address, ordersChannel, named("checkout"))
			if err != nil {
				t.Fatal(err)
			}
			var want []string
			for i := range count {
				want = append(want, strconv.Itoa(i))
				err := sender.Send(ctx, 1, []byte(want[i]))
				if err == nil && i%20 == 0 {
					err = sender.Flush(ctx)
				}
				if err != nil {
					t.Fatal(err)
				}
			}
			if err := sender.Close(ctx); err != nil {
				t.Fatal(err)
			}
			mutex.Lock()
			defer mutex.Unlock()
			if !slices.Equal(handled, want) {
				t.Fatalf("the node handled %v, want 0 to %d once each", handled, count-1)
			}
		})
	}
}

func TestASubscriberSkipsWhatEachNewPrimaryRepeats(t *testing.T) {
	const after, count = 10, 300
	for seed := range uint64(5) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			finished := make(chan struct{})
			finish := sync.OnceFunc(func() { close(finished) })
			ctx, address := scriptedNode(t, func(c accepted) {
				frames := welcomeAt(count)
				next := 1 + c.hello.After.Seq - random.Uint64N(after)
				for next <= count && random.IntN(15) > 0 {
					batch := frame.Batch{First: transport.Position{Epoch: 1, Seq: next}}
					for end := min(next+random.Uint64N(8), count); next <= end; next++ {
						batch.Packed = frame.Pack(batch.Packed, 1, fmt.Append(nil, next))
					}
					frames = batch.AppendTo(frames)
				}
				// The node hangs up at the first ack, unless it has sent everything.
				for alive := c.write(frames); alive; alive = next > count {
					b, err := c.frames.Next()
					if err != nil {
						return
					}
					ack, err := frame.ParseAck(b)
					if err != nil {
						t.Error(err)
					} else if ack.Seq == count {
						finish()
					}
				}
			})
			options := named("reader")
			options.After = transport.Position{Epoch: 1, Seq: after}
			subscriber, err := client.Subscribe(ctx, address, ordersChannel, options)
			if err != nil {
				t.Fatal(err)
			}
			for want := uint64(after + 1); want <= count; want++ {
				m, err := subscriber.Next(ctx)
				if err != nil || m.Position.Seq != want || string(m.Payload) != fmt.Sprint(want) {
					t.Fatalf("got %v and the error %v, want message %d", m, err, want)
				}
				subscriber.Ack()
			}
			// An ack leaves when Next has to wait.
			waiting, stopWaiting := context.WithCancel(ctx)
			go func() {
				defer stopWaiting()
				select {
				case <-finished:
				case <-ctx.Done():
				}
			}()
			if m, err := subscriber.Next(waiting); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v and the error %v, want no more messages, and the last one acked", m, err)
			}
			if err := subscriber.Close(); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestASenderEndsWhenRetryingCannotHelp(t *testing.T) {
	for want, secondAnswer := range map[string][]byte{
		"no such channel":                  (&frame.Refusal{Final: true, Reason: "no such channel"}).AppendTo(nil),
		"another cluster":                  frame.Welcome{Cluster: "other"}.AppendTo(nil),
		"another sender is using the name": welcomeAt(50),
	} {
		t.Run(want, func(t *testing.T) {
			ctx, address := scriptedNode(t, func(c accepted) {
				if c.hello.Again {
					c.write(secondAnswer)
				} else if c.write(welcomeAt(7)) {
					_, _ = c.frames.Next() // the primary dies once the client has sent, or has gone
				}
			})
			sender, err := client.Dial(ctx, address, ordersChannel, named("checkout"))
			if err != nil {
				t.Fatal(err)
			}
			if got := sender.Resume(); got != 7 {
				t.Errorf("Resume() = %d, want the node's watermark of 7", got)
			}
			if err := sender.Send(ctx, 1, make([]byte, transport.MaxMessageBytes+1)); !errors.Is(err, transport.ErrTooLarge) {
				t.Errorf("got %v for a message over the limit", err)
			}
			err = errors.Join(sender.Send(ctx, 1, nil), sender.Close(ctx))
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Fatalf("got %v, want %q", err, want)
			}
		})
	}
}

func TestABroadcastWaitsForAShardThatHasNoRoom(t *testing.T) {
	schema := &model.Schema{Messages: []*model.Struct{{Decl: model.Decl{Name: "Define"}, ID: 1}}}
	routing := shard.NewRouting(schema, &model.Channel{Messages: []string{"Define"}, Broadcast: true})
	keys := make(chan string, 100)
	serve := func(refusals int) func(accepted) {
		return func(c accepted) {
			c.write(frame.Welcome{Cluster: "c", Place: c.hello.To, Routing: routing.Encode()}.AppendTo(nil))
			for b, err := c.frames.Next(); err == nil; b, err = c.frames.Next() {
				q, _ := frame.ParseRequest(b)
				keys <- fmt.Sprint(q.Key, q.Serial)
				reply := frame.Reply{ID: q.ID}
				if refusals > 0 {
					reply.Outcome = frame.Busy
				}
				refusals--
				c.write(reply.AppendTo(nil))
			}
		}
	}
	ctx, first := scriptedNode(t, serve(1))
	_, second := scriptedNode(t, serve(3))
	caller, err := client.Connect(ctx, first+"/"+second, ordersChannel, named("caller"))
	if err != nil {
		t.Fatal(err)
	}
	defer caller.Close()
	if _, err := caller.Call(ctx, "", 1, nil); !errors.Is(err, client.ErrBusy) {
		t.Fatalf("with no room on either shard, the error is %v", err)
	}
	<-keys
	<-keys
	if _, err := caller.Call(ctx, "", 1, nil); err != nil {
		t.Fatalf("with room on one shard, and later on both, the error is %v", err)
	}
	for want := <-keys; len(keys) > 0; {
		if got := <-keys; got != want {
			t.Errorf("it was asked again as %s, and not as %s", got, want)
		}
	}
}

// Generated senders encode each message on the stack.
func TestSendingLeavesAPayloadOnTheStack(t *testing.T) {
	ctx, address := scriptedNode(t, func(c accepted) {
		c.write(welcomeAt(0))
		_, _ = io.Copy(io.Discard, c) // until the sender hangs up
	})
	sender, err := client.Dial(ctx, address, ordersChannel, named("checkout"))
	if err != nil {
		t.Fatal(err)
	}
	allocations := testing.AllocsPerRun(1000, func() {
		var payload [64]byte
		err = errors.Join(err, sender.Send(ctx, 1, payload[:]))
	})
	if err != nil || allocations > 0 {
		t.Errorf("a send allocates %v times; error %v", allocations, err)
	}
	ended, cancel := context.WithCancel(ctx)
	cancel()
	_ = sender.Close(ended) // nothing has been acked
}
