package engine_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/transport"
)

func newEngine(t testing.TB) *engine.Engine { return newShard(t, 0) }

func newShard(t testing.TB, index int) *engine.Engine {
	e, err := engine.New(ledger.NewKeeper().Bind(), engine.Config{
		Outbox: outbox.Config{MemoryBytes: 1 << 40, LimitBytes: 1 << 40, ChunkBytes: 256}, RecordBytes: 1 << 30, Log: slog.New(slog.DiscardHandler),
		Elapsed: func() time.Duration { return 0 }, Overdue: func() bool { return false },
		Founding: engine.Founding{Index: index},
	})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// run processes count orders, from a sequence on, and returns their record.
func run(t testing.TB, e *engine.Engine, first, count uint64) journal.Record {
	batch := frame.Batch{First: transport.Position{Epoch: 1, Seq: first}}
	for i := first; i < first+count; i++ {
		order := ledger.Order{Action: []ledger.Action{ledger.ActionDeposit, ledger.ActionNote, ledger.ActionClose}[i%7%3], Account: int32(i * i % 501), Amount: int64(i % 5)}
		batch.Packed = frame.Pack(batch.Packed, ledger.TypeOfOrder, order.AppendTo(nil))
	}
	e.Begin(1, time.Unix(1, 0))
	e.Process("sender", e.Channels.Named("orders"), &batch, engine.NoLimit)
	record, err := journal.ParseRecord(slices.Clone(e.Seal(0, false)))
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func eachChunk(chunks []byte, visit func(ops []byte)) {
	for ; len(chunks) > 0; chunks = chunks[len(block.First(chunks)):] {
		visit(block.First(chunks).Body())
	}
}

func hashOf(e *engine.Engine) uint64 {
	scan := e.BeginScan()
	for !scan.Done() {
		scan.Advance(1 << 20)
	}
	return scan.Hash
}

func TestASnapshotTakenUnderLoadIsOfOneMoment(t *testing.T) {
	primary, restored, joiner := newEngine(t), newEngine(t), newEngine(t)
	run(t, primary, 1, 2000)
	want := hashOf(primary)
	scan, next := primary.BeginScan(), uint64(2001)
	for ; !scan.Done(); next += 10 {
		scan.Advance(100)
		record := run(t, primary, next, 10)
		eachChunk(scan.Take(), func(ops []byte) {
			if restored.Restore(ops) != nil || joiner.Restore(ops) != nil {
				t.Fatal("a chunk does not restore")
			}
		})
		if err := joiner.Apply(record); err != nil {
			t.Fatal(err)
		}
	}
	if scan.Hash != want || hashOf(restored) != want || hashOf(joiner) != hashOf(primary) || hashOf(primary) == want || next < 2500 {
		t.Errorf("the state was %x; the scan has %x and restores to %x. It is now %x, and the joiner's %x", want, scan.Hash, hashOf(restored), hashOf(primary), hashOf(joiner))
	}
}

func TestBatchSizeDoesNotChangeTheOutcome(t *testing.T) {
	hashes := map[uint64]bool{}
	for _, size := range []uint64{1, 7, 700} {
		e := newEngine(t)
		for first := uint64(1); first <= 700; first += size {
			run(t, e, first, size)
			run(t, e, first, size)
		}
		if hashes[hashOf(e)] = true; len(hashes) > 1 || e.Counters != (engine.Counters{Processed: 700, Duplicates: 700}) {
			t.Errorf("batches of %d give hashes %v and %+v", size, hashes, e.Counters)
		}
	}
}

func TestAbandonedMarksMakeWayAtTheLimit(t *testing.T) {
	e := newEngine(t)
	claim := func(name string, again bool) error {
		return e.Sources.Claim(name, engine.Sender{Again: again}, func() map[string]bool { return map[string]bool{"~connected": true} })
	}
	for i := range engine.MaxSources - 2 {
		_ = claim(fmt.Sprint("named", i), false)
	}
	if claim("~connected", false) != nil || claim("~dead", false) != nil || claim("new", false) != nil || claim("~connected", true) != nil {
		t.Fatal("a sender was refused")
	}
	if err := claim("~dead", true); err == nil || !strings.Contains(err.Error(), "forgotten") {
		t.Errorf("the sender that was dropped got error %v", err)
	}
	if err := claim("one too many", false); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got error %v", err)
	}
}

// FuzzOps gives the engine any record or snapshot chunk. Whatever it takes, it must be able to scan.
func FuzzOps(f *testing.F) {
	e := newEngine(f)
	base := run(f, e, 1, 20)
	f.Add(run(f, e, 21, 20).Ops)
	scan := e.BeginScan()
	scan.Advance(1 << 20)
	eachChunk(scan.Take(), func(ops []byte) { f.Add(ops) })
	f.Fuzz(func(t *testing.T, ops []byte) {
		for _, first := range []journal.Record{{}, base} {
			if e := newEngine(t); e.Apply(first) == nil && e.Restore(ops) == nil && hashOf(e) != hashOf(e) { //nolint:staticcheck // two scans
				t.Error("two scans differ")
			}
		}
	})
}
