package host_test

import (
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/host"
	"github.com/tandem-platform/tandem/runtime/internal/session"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

func TestAPairUnderLoadThroughEveryChangeOfRole(t *testing.T) {
	bothPollers(t, func(t *testing.T, portable bool) {
		a, b, addresses := newPair(t, portable)
		a.Limits.SnapshotBytes, b.Limits.SnapshotBytes = 64<<10, 64<<10
		a.start().awaitRole(admin.Primary)
		orders, entries, sent := dial(t, addresses, ""), subscribe(t, addresses, client.Options{}), int64(0)
		for _, change := range []func(){
			func() { b.start().awaitRole(admin.Backup) },
			func() {
				a.awaitLog("with a backup in sync")
				must(t, a.admin.Switchover(t.Context()))
				a.awaitRole(admin.Backup)
			},
			func() { b.stop(); must(t, os.RemoveAll(b.Dir)); b.start().awaitRole(admin.Backup) },
			func() { b.stop(); a.stop(); b.start(); a.start() },
		} {
			deposit(t, orders, 5000)
			change()
			deposit(t, orders, 100)
			expectResults(t, entries, sent+1, sent+5100)
			entries.Ack()
			sent += 5100
		}
		if logs := a.log.String() + b.log.String(); strings.Contains(logs, "level=ERROR") {
			t.Error("a node has logged an error")
		}
	})
}

func TestANodeAloneRestartsFromItsJournal(t *testing.T) {
	n := newNode(t, false).start()
	orders := dial(t, n.address, "till")
	deposit(t, orders, 10)
	must(t, orders.Close(bounded(t)))
	if _, err := host.New(n.Config); err == nil || !strings.Contains(err.Error(), "is in use by another process") {
		t.Errorf("a second node on the folder got error %v", err)
	}
	if err := n.admin.Switchover(t.Context()); err == nil || !strings.Contains(err.Error(), "no backup") {
		t.Errorf("a switchover got error %v", err)
	}
	n.stop()
	n.start()
	if orders = dial(t, n.address, "till"); orders.Resume() != 10 {
		t.Errorf("resumed after %d", orders.Resume())
	}
	deposit(t, orders, 5)
	expectResults(t, subscribe(t, n.address, client.Options{}), 1, 15)
}

func TestAMalformedFrameCostsOnlyItsConnection(t *testing.T) {
	hello := frame.Hello{Model: "ledger", Channel: "orders", Name: "raw"}.AppendTo(nil)
	corrupt := frame.AppendAck(nil, transport.Position{})
	corrupt[len(corrupt)-1]++
	bothPollers(t, func(t *testing.T, portable bool) {
		n := newNode(t, portable).start()
		orders := dial(t, n.address, "")
		for _, c := range []struct {
			greet bool
			bytes []byte
			want  string
		}{
			{false, []byte("GET / HTTP/1.1\r\n\r\n"), "malformed frame: the checksum does not match"},
			{false, block.Append(nil, frame.KindHello, []byte{9}), "protocol version 9"},
			{false, block.Append(nil, frame.KindHello, make([]byte, 9000))[:20], "over the limit of 8192"},
			{false, frame.Hello{Model: "ledger", Channel: "odrers", Name: "x"}.AppendTo(nil), `has no channel "odrers"`},
			{false, frame.Hello{Model: "shop", Channel: "orders", Name: "x"}.AppendTo(nil), "belongs to model ledger"},
			{true, corrupt, "the checksum does not match"},
			{true, hello, "out of place"},
			{true, block.Append(nil, frame.KindBatch, []byte{1, 1, 200, 0, 0, 0, 1, 0}), "runs past the end of its batch"},
			{true, block.Append(nil, frame.KindBatch, make([]byte, 5<<20))[:20], "over the limit"},
		} {
			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", n.address)
			must(t, err)
			must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
			if c.greet {
				_, _ = conn.Write(hello)
				_, _ = conn.Read(make([]byte, 1))
			}
			_, _ = conn.Write(c.bytes)
			if reply, _ := io.ReadAll(conn); !strings.Contains(string(reply), c.want) {
				t.Errorf("got %q, want %q", reply, c.want)
			}
			conn.Close()
			deposit(t, orders, 1)
		}
		expectResults(t, subscribe(t, n.address, client.Options{}), 1, 9)
		n.awaitLog("refused a malformed frame")
	})
}

// handling returns an app whose one handler is f.
func handling(f func(tx *app.Tx, messageType uint32, payload []byte) error) func() glue.Binding {
	return func() glue.Binding {
		return glue.Binding{State: ledger.NewState(), Unhandled: func(tx *glue.Tx, m glue.Unhandled) error {
			return f((*app.Tx)(tx), m.Type, m.Payload)
		}}
	}
}

func TestBadMessagesBecomeDeadLetters(t *testing.T) {
	a, b, addresses := newPair(t, false)
	a.Bind = func() glue.Binding {
		binding := ledger.NewKeeper().Bind()
		keeper := binding.Handlers[0].Handle
		binding.Handlers[0].Handle = func(tx *glue.Tx, payload []byte) error {
			if len(payload) == 0 {
				return (*strconv.NumError)(nil) // its Error and Unwrap both panic
			}
			return keeper(tx, payload)
		}
		return binding
	}
	a.start().awaitRole(admin.Primary)
	b.start().awaitRole(admin.Backup)
	ctx, orders := bounded(t), dial(t, addresses, "till")
	deposit(t, orders, 1)
	must(t, orders.Send(ctx, &ledger.Order{Action: ledger.ActionPoison}))
	must(t, orders.Sender.Send(ctx, ledger.TypeOfOrder, []byte{0x81, 5, 0xa1, 'x'}))
	must(t, orders.Sender.Send(ctx, ledger.TypeOfEntry, nil))
	must(t, orders.Sender.Send(ctx, ledger.TypeOfOrder, nil))
	must(t, orders.Sender.Send(ctx, 99, make([]byte, transport.MaxMessageBytes)))
	deposit(t, orders, 1)
	must(t, orders.Flush(ctx))
	a.awaitLog("ledger.go") // the panic's stack
	a.stop()

	expectResults(t, subscribe(t, addresses, client.Options{}), 1, 2)
	letters, err := client.Subscribe(ctx, addresses, client.Channel{Name: transport.DeadLetters}, client.Options{})
	must(t, err)
	defer letters.Close()
	for i, want := range []string{
		"Order: panic: poison", "Order: Order.amount: want a number, found a string", "Entry: channel orders does not carry this message",
		"Order: <nil>", "message type 99: channel orders does not carry this message",
	} {
		var letter transport.DeadLetter
		m, err := letters.Next(ctx)
		must(t, err)
		if must(t, letter.Decode(m.Payload)); letter.Cause != want || letter.Source != "till/orders" || letter.Message.Position.Seq != uint64(i+2) {
			t.Errorf("got %q for %s %v, want %q", letter.Cause, letter.Source, letter.Message.Position, want)
		}
	}
}

func TestUnreadDeadLettersSpillAndThenAreReported(t *testing.T) {
	n := newNode(t, false)
	n.Limits.OutboxMemoryBytes, n.Limits.OutboxBytes = 64<<10, 2<<20
	ctx, orders := bounded(t), dial(t, n.start().address, "")
	flood := func(count int) {
		for range count {
			must(t, orders.Sender.Send(ctx, 99, make([]byte, 1000)))
		}
	}
	flood(1000)
	must(t, orders.Flush(ctx))
	flood(2000)
	n.awaitLog(`an outbox is full: nothing that would add to it is taken until its channel is read" channel=dead-letters`)
	letters, err := client.Subscribe(ctx, n.address, client.Channel{Name: transport.DeadLetters}, client.Options{})
	must(t, err)
	defer letters.Close()
	for seq := range uint64(3000) {
		if m, err := letters.Next(ctx); err != nil || m.Position.Seq != seq+1 {
			t.Fatalf("dead letter %d is %v, error %v", seq+1, m.Position, err)
		}
		letters.Ack()
	}
}

// Each message that goes round makes two, far outgrowing both outboxes' memory.
func TestAppsInACycleDoNotDeadlock(t *testing.T) {
	const hops = 15
	var arrived atomic.Int64
	a, b := newNode(t, false), newNode(t, false)
	for n, other := range map[*testNode]*testNode{a: b, b: a} {
		n.Limits.OutboxMemoryBytes, n.Limits.OutboxChunkBytes = 1<<10, 256
		n.Upstreams = []session.Upstream{{Channel: "forwarded", Addresses: []string{other.address}}}
		n.Bind = handling(func(tx *app.Tx, _ uint32, payload []byte) error {
			var entry ledger.Entry
			err := entry.Decode(payload)
			if entry.Count++; entry.Count > hops {
				arrived.Add(1)
				return err
			}
			ledger.Forwarded.Send(tx, &entry)
			ledger.Forwarded.Send(tx, &entry)
			return err
		})
		n.start()
	}
	if _, err := ledger.Forwarded.Dial(bounded(t), a.address, client.Options{}); err == nil || !strings.Contains(err.Error(), "from nobody else") {
		t.Errorf("a client that posed as the other app got error %v", err)
	}
	must(t, dial(t, a.address, "").Send(bounded(t), &ledger.Order{}))
	await(t, "the end of the cycle", func() bool { return arrived.Load() == 1<<hops })
}

func TestSlowHandlersDoNotKeepABackupOut(t *testing.T) {
	a, b, addresses := newPair(t, false)
	a.Limits.Timeout = 2 * time.Second
	a.Bind = handling(func(*app.Tx, uint32, []byte) error {
		time.Sleep(250 * time.Millisecond)
		return nil
	})
	a.start().awaitRole(admin.Primary)
	deposit(t, dial(t, addresses, ""), 1000)
	b.start().awaitRole(admin.Backup)
}

// failingDisk fails every fsync of a file while failing is set.
type failingDisk struct {
	vfs.OS
	failing atomic.Bool
}

type failingFile struct {
	vfs.File
	disk *failingDisk
}

func (d *failingDisk) Create(name string) (vfs.File, error) {
	f, err := d.OS.Create(name)
	return failingFile{f, d}, err
}

func (f failingFile) Sync() error {
	if f.disk.failing.Load() {
		return syscall.ENOSPC
	}
	return f.File.Sync()
}

func TestAFailingDiskGivesNoAckUntilItRecovers(t *testing.T) {
	n, disk := newNode(t, false), new(failingDisk)
	n.FS = disk
	var acked atomic.Uint64
	orders, err := ledger.Orders.Dial(bounded(t), n.start().address, client.Options{OnAck: acked.Store})
	must(t, err)
	disk.failing.Store(true)
	deposit(t, orders, 10)
	await(t, "two failures", func() bool { return strings.Count(n.log.String(), syscall.ENOSPC.Error()) >= 2 })
	if acked.Load() != 0 {
		t.Errorf("%d were acked", acked.Load())
	}
	disk.failing.Store(false)
	deposit(t, orders, 1)
	must(t, orders.Close(bounded(t)))
	expectResults(t, subscribe(t, n.address, client.Options{}), 1, 11)
}
