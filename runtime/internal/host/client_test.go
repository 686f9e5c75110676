package host_test

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

var expectError = testkit.ExpectError

// proxy passes connections on. While cut is set it drops them.
type proxy struct {
	address string
	cut     atomic.Bool
}

func newProxy(t *testing.T, to string, pausePerChunk time.Duration) *proxy {
	port := newPort(t)
	p, listener := &proxy{address: port.Addr().String()}, port.lease()
	t.Cleanup(func() { listener.Close() })
	pump := func(from, to net.Conn) {
		defer from.Close()
		defer to.Close()
		for chunk := make([]byte, 32<<10); ; time.Sleep(pausePerChunk) {
			n, err := from.Read(chunk)
			if err != nil || p.cut.Load() {
				return
			}
			_, _ = to.Write(chunk[:n])
		}
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := new(net.Dialer).DialContext(t.Context(), "tcp", to); err == nil {
				go pump(near, far)
				go pump(far, near)
			}
		}
	}()
	return p
}

func TestAReplacedSenderIsNotAckedForItsSuccessorsMessages(t *testing.T) {
	n := newNode(t, false).start()
	link := newProxy(t, n.address, 0)
	old := dial(t, link.address, "till")
	deposit(t, old, 1)
	must(t, old.Flush(bounded(t)))
	link.cut.Store(true)
	deposit(t, old, 5)

	successor := dial(t, n.address, "till")
	deposit(t, successor, 3)
	must(t, successor.Flush(bounded(t)))
	link.cut.Store(false)
	expectError(t, old.Flush(bounded(t)), `another client has taken the name "till"`)
	deposit(t, successor, 1)
	expectResults(t, subscribe(t, n.address, client.Options{}), 1, 5)
}

func TestSubscribersTakeTurns(t *testing.T) {
	n := newNode(t, false).start()
	deposit(t, dial(t, n.address, ""), 10)
	first := subscribe(t, n.address, client.Options{Name: "first"})
	expectResults(t, first, 1, 3)
	first.Ack()
	expectResults(t, first, 4, 6)
	stored := first.Position()

	brief, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, err := ledger.Entries.Subscribe(brief, n.address, client.Options{Name: "second"})
	expectError(t, err, "no primary")
	must(t, first.Close())
	expectResults(t, subscribe(t, n.address, client.Options{Name: "second"}), 4, 10)
	expectResults(t, subscribe(t, n.address, client.Options{Name: "second", After: stored}), 7, 10)

	_, err = ledger.Entries.Subscribe(bounded(t), n.address, client.Options{After: transport.Position{Epoch: 9, Seq: 1}})
	expectError(t, err, "has never reached position 9:1")
}

func TestAReplacedSubscriberDoesNotTakeItsPlaceBack(t *testing.T) {
	n := newNode(t, false).start()
	link := newProxy(t, n.address, 0)
	old := subscribe(t, link.address, client.Options{Name: "reader"})
	link.cut.Store(true) // so that it never hears that it was replaced
	successor := subscribe(t, n.address, client.Options{Name: "reader"})
	deposit(t, dial(t, n.address, ""), 1)
	expectResults(t, successor, 1, 1)
	for _, cut := range []bool{true, false} {
		link.cut.Store(cut)
		brief, cancel := context.WithTimeout(t.Context(), time.Second)
		if m, err := old.Next(brief); err == nil {
			t.Errorf("it got %+v", m)
		}
		cancel()
	}
	deposit(t, dial(t, n.address, ""), 1)
	expectResults(t, successor, 2, 2)
}

func TestALargeMessageCrossesASlowLink(t *testing.T) {
	n := newNode(t, false).start()
	ctx, slow := bounded(t), newProxy(t, n.address, 10*time.Millisecond).address
	orders := dial(t, n.address, "")
	if err := orders.Sender.Send(ctx, 99, make([]byte, transport.MaxMessageBytes+1)); !errors.Is(err, transport.ErrTooLarge) {
		t.Errorf("got error %v", err)
	}
	must(t, orders.Sender.Send(ctx, 99, make([]byte, transport.MaxMessageBytes)))
	letters, err := client.Subscribe(ctx, slow, client.Channel{Name: transport.DeadLetters}, client.Options{})
	must(t, err)
	defer letters.Close()
	if m, err := letters.Next(ctx); err != nil || len(m.Payload) < transport.MaxMessageBytes {
		t.Errorf("got %d bytes, error %v", len(m.Payload), err)
	}
}

func TestARelayThatDiesLosesNothing(t *testing.T) {
	n, port := newNode(t, false).start(), newPort(t)
	startRelay := func() (stop func()) {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			ended <- client.Relay(ctx, port.lease(), n.address, ledger.Orders.Name(), nil, client.Options{Logger: n.Log})
		}()
		return func() {
			cancel()
			must(t, <-ended)
		}
	}
	stop := startRelay()
	orders := dial(t, port.Addr().String(), "")
	for range 5 {
		deposit(t, orders, 3000)
		stop()
		stop = startRelay()
	}
	defer stop()
	must(t, orders.Close(bounded(t)))
	expectResults(t, subscribe(t, n.address, client.Options{}), 1, 15_000)
	if processed := n.status().Processed; processed != 15_000 {
		t.Errorf("%d were processed", processed)
	}
	_, err := ledger.Entries.Subscribe(bounded(t), port.Addr().String(), client.Options{})
	expectError(t, err, "only takes messages for channel orders")
}

func TestAClientNoticesAnotherCluster(t *testing.T) {
	n := newNode(t, false).start()
	entries := subscribe(t, n.address, client.Options{})
	n.stop()
	n.Dir = t.TempDir()
	n.start()
	_, err := entries.Next(bounded(t))
	expectError(t, err, "another cluster")
}
