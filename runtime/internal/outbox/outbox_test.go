package outbox_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/transport"
)

// fixture is an outbox beside its model: every message ever added, in order.
type fixture struct {
	*outbox.Outbox
	t     *testing.T
	dir   string
	added []transport.Message

	disk   outbox.Disk
	worker slowWorker
}

// slowWorker does its job only when it is told to.
type slowWorker struct {
	work func() error
	done func(error)
}

func (w *slowWorker) Busy() bool { return w.work != nil }

func (w *slowWorker) Start(work func() error, done func(error)) { *w = slowWorker{work, done} }

// turn lets the disk do one round of its work, and reports whether there was any.
func (f *fixture) turn() bool {
	f.disk.Advance()
	job := f.worker
	f.worker = slowWorker{}
	if job.Busy() {
		job.done(job.work())
	}
	return job.Busy()
}

func (f *fixture) drain() {
	for f.turn() {
	}
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, dir: t.TempDir()}
	f.Outbox = outbox.New(outbox.Config{FS: vfs.OS{}, Disk: &f.disk, Dir: f.dir, MemoryBytes: 300, LimitBytes: 2000, ChunkBytes: 100}, "test")
	t.Cleanup(func() {
		f.Close()
		f.drain()
	})
	return f
}

func (f *fixture) add(epoch uint64, padding int) {
	seq := uint64(len(f.added) + 1)
	m := transport.Message{Position: outbox.Position{Epoch: epoch, Seq: seq}, Type: uint32(seq % 7), Payload: fmt.Appendf(nil, "%*d", padding, seq)}
	f.added = append(f.added, m)
	f.Add(epoch, m.Type, m.Payload)
}

func (f *fixture) fill(count int) {
	for range count {
		f.add(1, 30)
	}
}

func (f *fixture) position(seq uint64) outbox.Position {
	if seq == 0 {
		return outbox.Position{}
	}
	return f.added[seq-1].Position
}

// expect reads from the cursor up to a sequence, and requires exactly the model's messages.
func (f *fixture) expect(cursor *outbox.Cursor, upTo uint64) {
	f.t.Helper()
	want := f.added[min(cursor.After.Seq, upTo):upTo]
	positions := slices.Collect(f.Positions(cursor.After, f.position(upTo)))
	if !slices.EqualFunc(positions, want, func(p outbox.Position, m transport.Message) bool { return p == m.Position }) {
		f.t.Fatalf("the positions after %v up to %d are %v", cursor.After, upTo, positions)
	}
	for {
		batch := f.Read(cursor, f.position(upTo))
		if cursor.Loading() && f.turn() {
			continue
		}
		if batch.Empty() {
			break
		}
		for !batch.Empty() {
			got := batch.Pop()
			if len(want) == 0 || got.Position != want[0].Position || got.Type != want[0].Type || !bytes.Equal(got.Payload, want[0].Payload) {
				f.t.Fatalf("read %v, want %v", got, want[:min(1, len(want))])
			}
			want = want[1:]
		}
	}
	if len(want) > 0 {
		f.t.Fatalf("reading stopped before %v, with the error %v", want[0].Position, f.Err())
	}
}

func (f *fixture) files() []string {
	f.t.Helper()
	names, err := vfs.OS{}.List(f.dir)
	if err != nil {
		f.t.Fatal(err)
	}
	return names
}

func TestReadersGetEveryMessageThatIsUnackedOrPinned(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			between := func(low, high uint64) uint64 { return low + random.Uint64N(high-low+1) }
			f := newFixture(t)
			if seed%3 > 0 {
				f.disk.UseWorker(&f.worker)
			}
			epoch := uint64(1)
			var reader outbox.Cursor
			var snapshot *outbox.Cursor // pins the outbox, while it is set
			var acked uint64
			for range 1000 {
				switch random.IntN(20) {
				case 0:
					f.disk.Advance()
				case 1:
					f.turn()
				}
				last := uint64(len(f.added))
				switch choice := random.IntN(40); {
				case choice < 25:
					f.add(epoch, random.IntN(60))
				case choice < 26:
					epoch++
				case choice < 32:
					f.expect(&reader, between(acked, last))
				case choice < 34:
					acked = between(acked, reader.After.Seq)
					f.Trim(f.position(acked))
					f.Trim(f.position(acked / 2)) // a late ack changes nothing
				case choice < 35: // a receiver reconnects
					reader = outbox.Cursor{After: f.position(between(acked, last))}
				case choice < 36: // a receiver says that it has more than it was sent
					reader.After = f.position(between(reader.After.Seq, last))
				case snapshot == nil:
					snapshot = &outbox.Cursor{After: f.Trimmed()}
					f.Pin(&snapshot.After)
				case choice < 39:
					f.expect(snapshot, between(snapshot.After.Seq, last))
				default:
					snapshot = nil
					f.Pin(nil)
				}
				if f.Trimmed() != f.position(acked) || f.Last().Seq != uint64(len(f.added)) {
					t.Fatalf("the bounds are %v and %v, want the sequences %d and %d", f.Trimmed(), f.Last(), acked, len(f.added))
				}
			}
			f.Pin(nil)
			f.Trim(f.Last())
			f.drain()
			if f.Bytes() != 0 || f.disk.Unwritten() != 0 || f.Spilling() || f.Err() != nil || len(f.files()) > 0 {
				t.Fatalf("with everything acked: %d bytes, spilling %v, the error %v and the files %v", f.Bytes(), f.Spilling(), f.Err(), f.files())
			}
		})
	}
}

func TestAnOutboxSpillsThenFillsAndDropsNothing(t *testing.T) {
	f := newFixture(t)
	var size int64
	for range 100 {
		f.add(1, 30)
		size += int64(len(frame.Pack(nil, 0, make([]byte, 30))))
		if f.Bytes() != size || f.Spilling() != (size > 300) || f.Full() != (size > 2000) {
			t.Fatalf("at %d bytes: Bytes %d, Spilling %v, Full %v", size, f.Bytes(), f.Spilling(), f.Full())
		}
	}
	if len(f.files()) == 0 {
		t.Error("nothing went to the disk")
	}
	f.expect(new(outbox.Cursor), 100)
	f.Close()
	if left := f.files(); len(left) > 0 {
		t.Errorf("Close left %v", left)
	}
}

func TestOnlyTheWorkerTouchesFiles(t *testing.T) {
	f := newFixture(t)
	f.disk.UseWorker(&f.worker)
	f.fill(100)
	if len(f.files()) > 0 || f.disk.Unwritten() < 2000 {
		t.Fatalf("before the worker has run, the files are %v, and %d bytes wait for it", f.files(), f.disk.Unwritten())
	}
	f.drain()
	cursor := outbox.Cursor{After: f.position(50)}
	if batch := f.Read(&cursor, f.Last()); !batch.Empty() || !cursor.Loading() {
		t.Fatalf("read %v from disk without the worker", batch.First)
	}
	f.Trim(f.Last()) // while the read is yet to be done
	if len(f.files()) == 0 {
		t.Fatal("the files were deleted without the worker")
	}
	f.drain()
	if len(f.files()) > 0 || f.Err() != nil {
		t.Errorf("at the end, the files are %v, and the error is %v", f.files(), f.Err())
	}
}

func TestMoreReadersThanTheCacheHoldsAllGetOn(t *testing.T) {
	const readers, apart = 200, 30
	f := newFixture(t)
	f.disk.UseWorker(&f.worker)
	f.fill((readers + 1) * apart)
	f.drain()
	cursors := make([]outbox.Cursor, readers)
	for i := range cursors {
		cursors[i].After = f.position(uint64(i * apart))
	}
	for range readers {
		for i := range cursors {
			f.Read(&cursors[i], f.Last())
		}
		f.turn()
	}
	for i, cursor := range cursors {
		if cursor.After.Seq == uint64(i*apart) {
			t.Fatalf("reader %d has read nothing", i)
		}
	}
}

func TestPinnedMessagesCauseNoBackpressure(t *testing.T) {
	f := newFixture(t)
	f.Pin(new(outbox.Position))
	f.fill(20)
	f.Trim(f.Last())
	if f.Spilling() {
		t.Error("the outbox is spilling, though every message is acked")
	}
	f.expect(new(outbox.Cursor), 20)
}

func TestASnapshotsMessagesMayArriveAfterLaterOnes(t *testing.T) {
	primary, joiner := newFixture(t), newFixture(t)
	primary.fill(40)
	primary.Trim(primary.position(5))
	joiner.Restore(primary.Trimmed(), primary.Last())
	joiner.added = slices.Clone(primary.added)
	for cursor := (outbox.Cursor{After: primary.Trimmed()}); cursor.After != primary.Last(); {
		joiner.fill(2)
		batch := primary.Read(&cursor, primary.Last())
		if batch.Empty() {
			t.Fatalf("nothing follows %v", cursor.After)
		}
		joiner.Backfill(batch, cursor.After)
	}
	joiner.expect(&outbox.Cursor{After: joiner.Trimmed()}, joiner.Last().Seq)
}

func TestMessagesStayInMemoryIfTheDiskFails(t *testing.T) {
	f := newFixture(t)
	if err := os.Remove(f.dir); err != nil {
		t.Fatal(err)
	}
	f.fill(50)
	if !errors.Is(f.Err(), os.ErrNotExist) {
		t.Errorf("got the error %v, want that the folder is missing", f.Err())
	}
	f.expect(new(outbox.Cursor), 50)
}

func TestADamagedSpillFileIsReportedAndNotDelivered(t *testing.T) {
	f := newFixture(t)
	f.fill(50)
	path := filepath.Join(f.dir, f.files()[0])
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	content[20] ^= 1
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	var cursor outbox.Cursor
	for more := true; more; {
		more = f.Read(&cursor, f.Last()).Packed != nil
	}
	if damage := new(journal.Damage); !errors.As(f.Err(), &damage) || cursor.After == f.Last() {
		t.Fatalf("read up to %v with the error %v, want a stop at the damage", cursor.After, f.Err())
	}
}
