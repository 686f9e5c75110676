package host_test

import (
	"context"
	"log/slog"
	"net"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/host"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/transport/client"
)

// These tests run nodes in this process, on real sockets and files, so that the race detector sees them.

var must = testkit.Must

// bounded ends a test that would otherwise hang.
func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for ctx := bounded(t); !done(); time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatalf("%s never happened", what)
		}
	}
}

func bothPollers(t *testing.T, test func(t *testing.T, portable bool)) {
	t.Run("native", func(t *testing.T) { test(t, false) })
	t.Run("portable", func(t *testing.T) { test(t, true) })
}

// port outlives the nodes that listen on it, so that nothing else can take its number.
type port struct {
	net.Listener
	conns chan net.Conn
}

func newPort(t testing.TB) *port {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	p := &port{listener, make(chan net.Conn)}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			select {
			case p.conns <- conn:
			case <-time.After(20 * time.Millisecond):
				conn.Close()
			}
		}
	}()
	return p
}

// lease is one node's use of a port.
type lease struct {
	*port
	ctx    context.Context
	cancel context.CancelFunc
}

func (p *port) lease() net.Listener {
	ctx, cancel := context.WithCancel(context.Background())
	return lease{p, ctx, cancel}
}

func (l lease) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l lease) Close() error {
	l.cancel()
	return nil
}

type testNode struct {
	host.Config
	t       testing.TB
	port    *port
	address string
	admin   admin.Node
	log     launchtest.Log
	stop    func()
}

func newNode(t testing.TB, portable bool) *testNode {
	n := &testNode{t: t, port: newPort(t), Config: host.Config{FS: vfs.OS{}, Portable: portable}}
	n.address, n.Dir, n.Log = n.port.Addr().String(), t.TempDir(), slog.New(slog.NewTextHandler(&n.log, nil))
	n.Bind = func() glue.Binding { return ledger.NewKeeper().Bind() }
	n.Limits.Timeout = 5 * time.Second // these tests are not of timeouts, and the machine may be busy
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the log of %s:\n%.6000s", n.address, &n.log)
		}
	})
	return n
}

// onItsOwnPort is for a node that starts once, and must get every connection that is made to it.
func (n *testNode) onItsOwnPort() *testNode {
	listener, err := n.Security.Bind(n.t.Context(), ":0")
	must(n.t, err)
	n.port, n.Listener, n.address = nil, listener, listener.Addr().String()
	return n
}

func (n *testNode) start() *testNode {
	if n.port != nil {
		n.Listener = n.port.lease()
	}
	h, err := host.New(n.Config)
	must(n.t, err)
	server := httptest.NewServer(h.Admin())
	n.admin = admin.Node{Address: server.Listener.Addr().String()}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- h.Run(ctx) }()
	n.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			n.t.Errorf("the node ended with %v", err)
		}
		server.Close()
	})
	n.t.Cleanup(n.stop)
	return n
}

func (n *testNode) status() admin.Status {
	status, _ := n.admin.Status(n.t.Context())
	return status
}

func (n *testNode) awaitRole(role admin.Role) {
	n.t.Helper()
	await(n.t, "role "+string(role), func() bool { return n.status().Role == role })
}

func (n *testNode) awaitLog(text string) {
	n.t.Helper()
	await(n.t, "a log of "+text, func() bool { return strings.Contains(n.log.String(), text) })
}

func newPair(t testing.TB, portable bool) (a, b *testNode, addresses string) {
	a, b = newNode(t, portable), newNode(t, portable)
	witness := t.TempDir()
	a.Peer, a.Witness = b.address, register.NewFile(witness, "pair")
	b.Peer, b.Witness = a.address, register.NewFile(witness, "pair")
	a.Bootstrap = true // so that a test can choose its primary
	return a, b, a.address + "," + b.address
}

func dial(t testing.TB, addresses, name string) ledger.OrdersSender {
	t.Helper()
	orders, err := ledger.Orders.Dial(bounded(t), addresses, client.Options{Name: name})
	must(t, err)
	t.Cleanup(func() { _ = orders.Close(t.Context()) })
	return orders
}

func subscribe(t testing.TB, addresses string, options client.Options) ledger.EntriesSubscriber {
	t.Helper()
	entries, err := ledger.Entries.Subscribe(bounded(t), addresses, options)
	must(t, err)
	t.Cleanup(func() { entries.Close() })
	return entries
}

// deposit sends deposits of 1, so each entry's result is how many there have been.
func deposit(t testing.TB, orders ledger.OrdersSender, count int) {
	t.Helper()
	ctx := bounded(t)
	for range count {
		if err := orders.Send(ctx, &ledger.Order{Action: ledger.ActionDeposit, Amount: 1}); err != nil {
			t.Fatal(err)
		}
	}
}

func expectResults(t testing.TB, entries ledger.EntriesSubscriber, first, last int64) {
	t.Helper()
	ctx := bounded(t)
	for want := first; want <= last; want++ {
		m, err := entries.Next(ctx)
		if err != nil { // must is too slow for a benchmark
			t.Fatal(err)
		}
		if got := m.(*ledger.Entry).Result; got != want {
			t.Fatalf("got result %d, want %d", got, want)
		}
	}
}
