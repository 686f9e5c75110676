package host_test

import (
	"io"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

func rawConn(t *testing.T, address string, credentials secure.Credentials) net.Conn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	secured, err := credentials.Encrypt(t.Context(), conn, address)
	must(t, err)
	return secured
}

// answerTo returns nil for a welcome.
func answerTo(conn net.Conn, first []byte) error {
	if _, err := conn.Write(first); err != nil {
		return err
	}
	b, err := block.NewScanner(conn, frame.MaxBytes).Next()
	if err == nil {
		_, err = frame.ParseWelcome(b)
	}
	return err
}

func refusalOn(conn net.Conn) error {
	for frames := block.NewScanner(conn, frame.MaxBytes); ; {
		if b, err := frames.Next(); err != nil {
			return err
		} else if b.Kind() != frame.KindHeartbeat {
			return frame.Unexpected(b)
		}
	}
}

func heapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestSilentStrangersKeepNobodyOut(t *testing.T) {
	r := newRealm(t)
	a, b, _ := newPair(t, false)
	r.enrol(a, "pair").onItsOwnPort().start().awaitRole(admin.Primary)
	b.Peer = a.address
	relay := r.startRelay(a)
	// Some stop after the handshake, and more than may wait stop before it.
	var strangers []net.Conn
	for _, address := range []string{a.address, relay} {
		for range 20 {
			strangers = append(strangers, rawConn(t, address, r.anonymous))
		}
		for range 300 {
			strangers = append(strangers, rawConn(t, address, secure.Credentials{}))
		}
		oversized := block.Append(nil, frame.KindHello, make([]byte, 1<<20))[:100]
		expectError(t, answerTo(rawConn(t, address, r.anonymous), oversized), "over the limit of 8192")
		orders := dialWith(t, address, r.with(secure.Write))
		deposit(t, orders, 100)
		must(t, orders.Flush(bounded(t)))
	}
	r.enrol(b, "pair").start().awaitRole(admin.Backup)
	expectResults(t, subscribe(t, a.address, r.with(secure.Write)), 1, 200)
	for _, conn := range strangers {
		if _, err := io.Copy(io.Discard, conn); os.IsTimeout(err) {
			t.Fatal("a stranger was never hung up on")
		}
	}
}

func TestTheLongestSilentMakeWay(t *testing.T) {
	n := newNode(t, false).onItsOwnPort().start()
	var silent []net.Conn
	for range 1100 {
		silent = append(silent, rawConn(t, n.address, secure.Credentials{}))
	}
	expectError(t, answerTo(silent[0], nil), "too many connections have yet to send a hello")
	must(t, answerTo(silent[len(silent)-1], frame.Hello{Model: "ledger", Channel: "orders", Name: "late"}.AppendTo(nil)))
}

func TestUnfinishedFramesAndUnreadChannelsTakeBoundedMemory(t *testing.T) {
	const hoarders, allowed = 96, 32
	r := newRealm(t)
	n := r.enrol(newNode(t, false), "pair").onItsOwnPort().start()
	greet := func(mode frame.Mode, channel string, instance int) net.Conn {
		conn := rawConn(t, n.address, r.anonymous)
		hello := frame.Hello{Mode: mode, Model: "ledger", Channel: channel, Name: "hoarder", Instance: uint64(instance), Token: string(r.tokens[secure.Read])}
		must(t, answerTo(conn, hello.AppendTo(nil)))
		return conn
	}
	unfinished := block.Append(nil, frame.KindRequest, make([]byte, 2<<20))[:2<<20-1]
	before := heapBytes()
	var writing sync.WaitGroup
	t.Cleanup(writing.Wait)
	refusals := make(chan error, hoarders)
	for i := range hoarders {
		greet(frame.Watch, "entries", i)
		conn := greet(frame.Call, "calls", i)
		writing.Go(func() { _, _ = conn.Write(unfinished) }) // it ends with the test, if not before
		writing.Go(func() { refusals <- refusalOn(conn) })
	}
	orders := dialWith(t, n.address, r.with(secure.Write))
	deposit(t, orders, 5000)
	expectResults(t, subscribe(t, n.address, r.with(secure.Write)), 1, 5000)

	expectError(t, <-refusals, "others are waiting to send large messages")
	if grown, all := heapBytes()-before, int64(hoarders*len(unfinished)); grown > all*3/4 {
		t.Errorf("the heap grew by %d MiB, for %d MiB of which %d frames may be held", grown>>20, all>>20, allowed)
	}
}

func TestManySendersOfLargeMessagesTakeTurns(t *testing.T) {
	n := newNode(t, false).start()
	const senders = 40
	for range 2 {
		var all []ledger.OrdersSender
		for range senders {
			orders := dial(t, n.address, "")
			must(t, orders.Send(bounded(t), &ledger.Order{Action: ledger.ActionDeposit, Amount: 1, Padding: strings.Repeat("x", transport.MaxMessageBytes/8)}))
			all = append(all, orders)
		}
		for _, orders := range all {
			must(t, orders.Flush(bounded(t)))
			deposit(t, orders, 1)
		}
	}
	expectResults(t, subscribe(t, n.address, client.Options{}), 1, 4*senders)
}

func TestRecordsWithNextToNoDataEndAConnection(t *testing.T) {
	r := newRealm(t)
	n := r.enrol(newNode(t, false), "pair").onItsOwnPort().start()
	request := frame.Request{Verb: frame.Deliver, Message: transport.Message{Type: 99, Payload: make([]byte, 64<<10)}}
	for recordBytes, tolerated := range map[int]bool{block.Overhead: true, 1: false} {
		conn := rawConn(t, n.address, r.anonymous)
		hello := frame.Hello{Mode: frame.Call, Model: "ledger", Channel: "calls", Name: "slow", Token: string(r.tokens[secure.Write])}
		must(t, answerTo(conn, hello.AppendTo(nil)))
		for record := range slices.Chunk(request.AppendTo(nil), recordBytes) {
			_, _ = conn.Write(record) // reading tells of a hang-up too
		}
		frames := block.NewScanner(conn, frame.MaxBytes)
		b, err := frames.Next()
		for err == nil && b.Kind() == frame.KindHeartbeat {
			b, err = frames.Next()
		}
		if answered := err == nil && b.Kind() == frame.KindReply; answered != tolerated || os.IsTimeout(err) {
			t.Errorf("records of %d bytes: answered is %v, error %v", recordBytes, answered, err)
		}
	}
}
