// Package replaytest writes a node's folder for tests of those that read one.
// The engine and the journal are the real ones, and the app is the ledger.
package replaytest

import (
	"log/slog"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/transport"
)

// Node is one of a pair. It makes record N at N minutes past the start of 2030.
type Node struct {
	Dir     string
	Engine  *engine.Engine
	Journal *journal.Journal
	// Stuck keeps later records from becoming stable.
	Stuck bool

	t    testing.TB
	sent uint64
}

// New makes a folder and its first record.
func New(t testing.TB, retention journal.Retention) *Node {
	n := &Node{Dir: t.TempDir(), t: t}
	options := journal.Options{FS: vfs.OS{}, Dir: datadir.Journal(n.Dir), Retention: retention}
	testkit.Must(n.t, journal.Create(options))
	testkit.Must(n.t, datadir.WriteFolder(vfs.OS{}, n.Dir, replica.Folder{ID: "folder", Cluster: "cluster", Origin: "witness", Epoch: 1}))
	n.open(options)
	n.Engine.Lead()
	n.Record(func() { testkit.Must(n.t, n.Engine.Start()) })
	return n
}

// Load starts a node on a folder, and leaves it as the folder had it.
func Load(t testing.TB, dir string) *Node {
	n := &Node{Dir: dir, t: t}
	n.open(journal.Options{FS: vfs.OS{}, Dir: datadir.Journal(dir)})
	return n
}

func (n *Node) open(options journal.Options) {
	var err error
	n.Engine, err = engine.New(ledger.NewKeeper().Bind(), engine.Config{
		Outbox: outbox.Config{MemoryBytes: 1 << 40, LimitBytes: 1 << 40, ChunkBytes: 256}, RecordBytes: 1 << 30, Log: slog.New(slog.DiscardHandler),
		Elapsed: func() time.Duration { return 0 }, Overdue: func() bool { return false },
	})
	testkit.Must(n.t, err)
	n.Journal, _, err = journal.Open(options, journal.Replay{Chunk: n.Engine.Restore, Record: n.Engine.Apply})
	testkit.Must(n.t, err)
	n.t.Cleanup(func() { testkit.Must(n.t, n.Journal.Close()) })
}

// Record makes one of whatever batch does with the engine.
func (n *Node) Record(batch func()) { n.record(batch, false) }

func (n *Node) record(batch func(), checkpoint bool) {
	seq := n.Engine.Last().Seq + 1
	n.Engine.Begin(1, time.Date(2030, 1, 1, 0, int(seq), 0, 0, time.UTC))
	batch()
	testkit.Must(n.t, n.Journal.Append(n.Engine.Seal(0, checkpoint)))
	if !n.Stuck {
		n.Engine.Channels.ReleaseAll()
		n.Journal.NoteStable(seq)
	}
	_, err := n.Journal.Sync()
	testkit.Must(n.t, err)
}

// Order makes a record of some orders from one sender.
func (n *Node) Order(orders ...ledger.Order) {
	batch := frame.Batch{First: transport.Position{Epoch: 1, Seq: n.sent + 1}}
	for _, order := range orders {
		batch.Packed, n.sent = frame.Pack(batch.Packed, ledger.TypeOfOrder, order.AppendTo(nil)), n.sent+1
	}
	n.Record(func() { n.Engine.Process("teller/orders", n.Engine.Channels.Named("orders"), &batch, engine.NoLimit) })
}

// Deposit returns an order.
func Deposit(account int32, amount int64) ledger.Order {
	return ledger.Order{Action: ledger.ActionDeposit, Account: account, Amount: amount}
}

// Scan returns the engine's own snapshot of its state, and the hash.
func (n *Node) Scan() (chunks []byte, hash uint64) {
	scan := n.Engine.BeginScan()
	for !scan.Done() {
		scan.Advance(1 << 20)
	}
	return scan.Take(), scan.Hash
}

// Snapshot makes an empty record, and takes a snapshot there.
func (n *Node) Snapshot() {
	n.record(func() {}, true)
	chunks, _ := n.Scan()
	n.Store(chunks)
}

// Store commits some chunks as the snapshot at the last record.
func (n *Node) Store(chunks []byte) {
	snapshot, err := n.Journal.BeginSnapshot(n.Engine.Last())
	testkit.Must(n.t, err)
	testkit.Must(n.t, snapshot.Write(chunks))
	testkit.Must(n.t, snapshot.Commit())
}
