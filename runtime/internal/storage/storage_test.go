package storage_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/env/envtest"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// node is a Storage and its engine, loaded from a disk.
type node struct {
	*storage.Storage
	t      *testing.T
	env    *envtest.Env
	disk   *vfstest.Disk
	engine *engine.Engine
	loaded storage.Loaded
}

func newDisk(seed uint64) *vfstest.Disk { return vfstest.NewDisk(rand.New(rand.NewPCG(seed, 0))) }

func load(t *testing.T, disk *vfstest.Disk) *node {
	t.Helper()
	n := &node{t: t, env: envtest.New(env.Limits{ScanBytes: 200}), disk: disk}
	files := storage.Config{FS: disk, Reader: disk, Dir: "data", HasPeer: true}
	folder, err := files.ReadFolder(func() string { return "folder" })
	must(t, err)
	writes := new(retained.Writes)
	n.engine, err = engine.New(ledger.NewKeeper().Bind(), engine.Config{
		Outbox: outbox.Config{MemoryBytes: math.MaxInt64, LimitBytes: math.MaxInt64, ChunkBytes: 256}, RecordBytes: 1 << 20,
		Log: n.env.Log, Elapsed: n.env.Clock.Elapsed, Overdue: n.env.Overdue, Retained: writes,
	})
	must(t, err)
	reset := func() error { return n.engine.Reset(ledger.NewKeeper().Bind()) }
	n.Storage = storage.New(n.env.Env, files, folder.ID, storage.State{Engine: n.engine, Retained: writes, Reset: reset})
	n.loaded, err = n.Load(folder, storage.Recovery{})
	must(t, err)
	must(t, files.WriteFolder(replica.Folder{ID: folder.ID, Cluster: "cluster", Epoch: 1}))
	return n
}

// deposit appends a record that changes an account.
func (n *node) deposit(account int32, checkpoint bool) {
	order := ledger.Order{Action: ledger.ActionDeposit, Account: account, Amount: 1}
	batch := frame.Batch{First: journal.Position{Epoch: 1, Seq: n.engine.Last().Seq + 1}, Packed: frame.Pack(nil, ledger.TypeOfOrder, order.AppendTo(nil))}
	n.engine.Begin(1, n.env.Clock.Wall())
	n.engine.Process("sender", n.engine.Channels.Named("orders"), &batch, engine.NoLimit)
	n.Append(n.engine.Seal(0, checkpoint))
	if checkpoint {
		n.Snapshots.Begin()
	}
}

// step does what a node's step would, and lets the workers finish. It returns the chunks that a backup would be sent.
func (n *node) step(stable uint64) []byte {
	n.env.Pass(time.Millisecond)
	n.Snapshots.Scan(storage.Transfer{})
	chunks := n.Snapshots.TakeChunks()
	n.Snapshots.FinishScan(stable)
	n.Snapshots.Advance(storage.Transfer{}, stable)
	n.Journal.Advance(storage.Urgency{Write: true, Sync: true})
	n.AdvanceRetained(storage.RetainedUse{})
	n.env.Work()
	must(n.t, errors.Join(n.env.Err(), n.Journal.Err(), n.Journal.Check(n.engine.Last().Seq)))
	return chunks
}

func (n *node) hash() uint64 {
	hash, err := n.engine.Hash()
	must(n.t, err)
	return hash
}

func TestAPowerCutLosesNoRecordThatWasSynced(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		n := load(t, newDisk(seed))
		model := load(t, newDisk(0)) // it takes no snapshots, so its hash can be asked for at any time
		hashes := []uint64{model.hash()}
		for range 1 + random.IntN(40) {
			account := random.Int32N(9)
			n.deposit(account, !n.Snapshots.UnderWay() && random.IntN(8) == 0)
			model.deposit(account, false)
			hashes = append(hashes, model.hash())
			model.env.Pass(time.Millisecond) // a record has its time
			n.step(n.Journal.Synced())
		}
		synced := n.Journal.Synced()
		n.disk.CutPower()
		again := load(t, n.disk)
		if last := again.engine.Last().Seq; last < synced || again.hash() != hashes[last] || again.loaded.Damage != nil {
			t.Fatalf("seed %d: %d records were synced; it loads %d, with damage %v", seed, synced, last, again.loaded.Damage)
		}
	}
}

func TestWritesThatNothingWaitsForAreGathered(t *testing.T) {
	n := load(t, newDisk(1))
	n.deposit(1, false)
	n.Journal.Advance(storage.Urgency{})
	if n.env.Work() || n.Journal.DueAt() == env.Never {
		t.Fatalf("it has written at once, or has no time to: %v", n.Journal.DueAt())
	}
	n.deposit(2, false)
	n.env.Pass(n.Journal.DueAt())
	n.Journal.Advance(storage.Urgency{})
	n.env.Work()
	if got := n.Progress(); got != (replica.Progress{Held: 2, Written: 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestASnapshotCountsOnlyOnceItsRecordIsStable(t *testing.T) {
	n := load(t, newDisk(1))
	n.deposit(1, true)
	for _, stable := range []uint64{0, 1} {
		for range 30 {
			n.step(stable)
		}
		if n.Snapshots.UnderWay() != (stable == 0) || n.Snapshots.Digest().Seq != stable {
			t.Fatalf("with %d stable, the digest is %+v and under way is %t", stable, n.Snapshots.Digest(), n.Snapshots.UnderWay())
		}
	}
}

func TestAnInstallKeepsTheOldDataUntilTheNewIsWhole(t *testing.T) {
	primary := load(t, newDisk(1))
	for account := range int32(20) {
		primary.deposit(account, account == 19)
	}
	var chunks []byte
	for primary.Snapshots.UnderWay() {
		chunks = append(chunks, primary.step(20)...)
	}
	for _, whole := range []bool{false, true} {
		backup := load(t, newDisk(2))
		backup.deposit(99, false)
		backup.step(0)
		backup.step(0)
		want := backup.hash()
		install := backup.BeginInstall(primary.engine.Last(), func() { want = primary.hash() })
		for rest := chunks; len(rest) > 0; rest = rest[len(block.First(rest)):] {
			must(t, install.Add(block.First(rest)))
		}
		if whole {
			install.End()
		}
		for range 10 {
			backup.step(20)
		}
		backup.disk.CutPower()
		if got := load(t, backup.disk).hash(); got != want || install.Stored() != whole {
			t.Errorf("whole: %t, stored: %t; it loads %x, want %x", whole, install.Stored(), got, want)
		}
	}
}
