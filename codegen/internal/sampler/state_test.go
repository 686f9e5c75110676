package sampler

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/apptest"
	"github.com/tandem-platform/tandem/runtime/state"
)

type boxMap = state.EntityMap[int32, Box]

var heapBytes = testkit.HeapBytes

func TestManyEntitiesComeAndGo(t *testing.T) {
	const count, batch = 200_000, 1000
	h, empty := newHarness(t), heapBytes()
	each := func(visit func(boxes boxMap, number int32) bool) {
		for first := int32(0); first < count; first += batch {
			h.do(func(w World) {
				for number := first; number < first+batch; number++ {
					if !visit(w.Boxes(), number) {
						t.Fatalf("box %d", number)
					}
				}
			})
		}
	}
	each(func(boxes boxMap, n int32) bool { _, added := boxes.GetOrAdd(n); return added })
	full := heapBytes()
	each(func(boxes boxMap, n int32) bool { return n%10 == 0 || boxes.Delete(n) })
	each(func(boxes boxMap, n int32) bool { return boxes.Delete(n) == (n%10 == 0) })
	if after := heapBytes(); after > empty+(full-empty)/20 {
		t.Errorf("the heap went from %d to %d, and back only to %d", empty, full, after)
	}
	runtime.KeepAlive(h)
}

func TestALoopMayAddAndDelete(t *testing.T) {
	newHarness(t).do(func(w World) {
		for n := range int32(10) {
			w.Boxes().GetOrAdd(n)
		}
		visited := 0
		for _, box := range w.Boxes().All() {
			n := box.Number()
			w.Boxes().Delete(n)
			w.Boxes().Delete(n ^ 1)
			w.Boxes().GetOrAdd(n + 100)
			visited++
		}
		if visited != 5 || w.Boxes().Len() != 5 {
			t.Errorf("visited %d, leaving %d", visited, w.Boxes().Len())
		}
	})
}

func TestStateCannotBeChangedBehindItsBack(t *testing.T) {
	newHarness(t).do(func(w World) {
		box, _ := w.Boxes().GetOrAdd(1)
		grid, track := [][]int32{{1}}, Track{Points: []Point{{X: 1}}}
		box.Grid().Append(grid...)
		box.SetTrack(track)
		grid[0][0], track.Points[0].X = 2, 2
		box.Grid().At(0)[0], box.Grid().Slice()[0][0], box.Track().Points[0].X = 3, 3, 3
		if box.Grid().At(0)[0] != 1 || box.Track().Points[0].X != 1 {
			t.Errorf("got %v and %v", box.Grid().Slice(), box.Track())
		}
	})
}

func TestMisuseIsUndoneAndReported(t *testing.T) {
	h := newHarness(t)
	var keptBox Box
	var keptMap boxMap
	h.do(func(w World) {
		keptMap = w.Boxes()
		keptBox, _ = keptMap.GetOrAdd(1)
	})
	var keptTimer app.Timer
	h.must(h.try(func(tx *app.Tx) error { keptTimer = Timer(tx, &Run{}); return nil }))
	const stale = "an entity was used after it was deleted"
	for i, c := range []struct {
		misuse func(*app.Tx, World)
		want   string
	}{
		{func(*app.Tx, World) { keptBox.Label() }, stale},
		{func(*app.Tx, World) { keptMap.Len() }, stale},
		{func(_ *app.Tx, w World) { box, _ := w.Boxes().Get(2); box.SetLabel("") }, stale},
		{func(_ *app.Tx, w World) { box, _ := w.Boxes().Get(1); w.Boxes().Delete(1); box.SetLabel("") }, stale},
		{func(_ *app.Tx, w World) {
			box, _ := w.Boxes().Get(1)
			inner := box.Boxes()
			w.Boxes().Delete(1)
			inner.GetOrAdd(1)
		}, stale},
		{func(_ *app.Tx, w World) { w.List().At(0) }, "index 0 is out of range in a list of 0"},
		{func(_ *app.Tx, w World) { w.List().Insert(1, 0) }, "out of range"},
		{func(*app.Tx, World) { keptTimer.Cancel() }, "a timer was used after its handler returned"},
		{func(tx *app.Tx, _ World) { Timer(tx, &Run{}).Every(0) }, "cannot repeat every 0s"},
		{func(tx *app.Tx, _ World) { Timer(tx, &Everything{Blob: make([]byte, 1<<16)}) }, "over the limit of 64 KiB"},
		{func(_ *app.Tx, w World) {
			for n := range int32(2) {
				box, _ := w.Boxes().GetOrAdd(n)
				box.SetOwner(state.Some(MustCode("me")))
			}
		}, "Box.owner must be unique, and another already has me"},
		{func(tx *app.Tx, _ World) { Out.Send(tx, &Everything{Text: strings.Repeat("x", 4<<20)}) }, "over the limit of 4 MiB"},
		{func(_ *app.Tx, w World) { box, _ := w.Boxes().Get(1); box.SetLabel(strings.Repeat("x", 17<<20)) }, "over the limit of 16 MiB"},
		{func(tx *app.Tx, _ World) {
			for large := (&Everything{Text: strings.Repeat("x", 1<<20)}); ; {
				Out.Send(tx, large)
			}
		}, "over the limit of 32 MiB"},
	} {
		err := h.try(func(tx *app.Tx) error {
			State(tx).SetCount(7)
			Out.Send(tx, &Everything{})
			c.misuse(tx, State(tx))
			return nil
		})
		if sent := apptest.On(h.App, Out).Discard(); err == nil || !strings.Contains(err.Error(), c.want) || sent > 0 {
			t.Errorf("case %d: %d sent, error %v; want %q", i, sent, err, c.want)
		}
		h.do(func(w World) {
			if w.Count() != 0 || w.Boxes().Len() != 1 {
				t.Errorf("case %d was not undone", i)
			}
		})
	}
	if err := apptest.On(h.App, In).Send(&Everything{}); err == nil || err.Error() != "Everything: the app has no handler for this message" {
		t.Errorf("got error %v", err)
	}
}

func TestDeriveHooksSeeOnlyWhatCommits(t *testing.T) {
	var calls []string
	h := newHarness(t)
	h.derive = func(box BoxView, deleted bool) {
		if calls = append(calls, fmt.Sprint(box.Number(), box.Label(), deleted)); box.Label() == "bad" {
			panic("a bug in the hook")
		}
	}
	label := func(text string) func(World) {
		return func(w World) { box, _ := w.Boxes().GetOrAdd(1); box.SetLabel("draft"); box.SetLabel(text) }
	}
	h.do(label("bad"))
	_ = h.try(func(tx *app.Tx) error { label("undone")(State(tx)); return errors.New("undo") })
	h.do(func(w World) { w.Boxes().GetOrAdd(2); w.Boxes().Delete(2) })
	h.do(label("good"))
	h.do(func(w World) { w.Boxes().Delete(1) })
	// Each comes twice: on the primary, then on the backup.
	if want := []string{"1badfalse", "1badfalse", "1goodfalse", "1goodfalse", "1goodtrue", "1goodtrue"}; !slices.Equal(calls, want) {
		t.Errorf("got %q, want %q", calls, want)
	}
}

// Each change is made beside 10 items and beside 100,000.
func TestADeltaFollowsTheChange(t *testing.T) {
	changes := map[string]func(World){
		"map":           func(w World) { w.Boxes().GetOrAdd(-1) },
		"ordered map":   func(w World) { w.Shelf().Delete(5) },
		"index":         func(w World) { box, _ := w.Shelf().Get(6); box.SetOwner(state.Some(MustCode("me"))) },
		"list's front":  func(w World) { w.List().Insert(0, 1) },
		"list's middle": func(w World) { w.List().Insert(5, 1); w.List().Delete(3); w.List().Set(2, 9) },
		"queue":         func(w World) { w.Queue().Pop(); w.Queue().Push(1) },
		"set":           func(w World) { w.Set().Add(-1) },
	}
	sizes := map[string][]int{}
	for _, count := range []int64{10, 100_000} {
		h := newHarness(t)
		h.do(func(w World) {
			for n := range count {
				w.Boxes().GetOrAdd(int32(n))
				w.Shelf().GetOrAdd(int32(n))
				w.List().Append(n)
				w.Queue().Push(n)
				w.Set().Add(n)
			}
		})
		for name, change := range changes {
			before := h.Replicated()
			h.do(change)
			sizes[name] = append(sizes[name], h.Replicated()-before)
		}
	}
	for name, size := range sizes {
		const widerNumbers = 12
		if size[1] > size[0]+widerNumbers || size[1] > 150 {
			t.Errorf("%s: records of %d and %d bytes", name, size[0], size[1])
		}
	}
}

// Inserting again and again at one place uses up the room between two positions fastest.
func TestInsertsInAListStayCheapWhereverTheyFall(t *testing.T) {
	const inserts = 5000
	for name, place := range map[string]func(n int) int{
		"second": func(int) int { return 1 }, "last but one": func(n int) int { return n - 1 },
		"middle": func(n int) int { return n / 2 }, "fixed": func(int) int { return 500 },
	} {
		h, want := newHarness(t), make([]int64, 1000)
		h.do(func(w World) { w.List().Append(want...) })
		before := h.Replicated()
		for n := range int64(inserts) {
			h.do(func(w World) { w.List().Insert(place(len(want)), n) })
			want = slices.Insert(want, place(len(want)), n)
		}
		if each := (h.Replicated() - before) / inserts; each > 400 {
			t.Errorf("%s: an insert takes %d bytes on average", name, each)
		}
		h.Failover()
		h.do(func(w World) {
			if !slices.Equal(w.List().Slice(), want) {
				t.Errorf("%s: the list is out of order", name)
			}
		})
	}
}

func TestOneInstantIsOneKeyInAnyZone(t *testing.T) {
	newHarness(t).do(func(w World) {
		now := time.Now()
		w.Diary().Put(now, Track{})
		w.Diary().Put(now.In(time.FixedZone("", 3600)), Track{Started: now})
		if at, track, _ := w.Diary().First(); w.Diary().Len() != 1 || at != now.UTC().Round(0) || track.Started != at {
			t.Errorf("got %v: %v, of %d", at, track, w.Diary().Len())
		}
	})
}

func TestAScanMayDeleteAsItGoes(t *testing.T) {
	newHarness(t).do(func(w World) {
		for n := range int32(200) {
			w.Shelf().GetOrAdd(n)
			w.Queue().Push(int64(n))
		}
		var seen []int32
		for n := range w.Shelf().Range(100, 106) {
			w.Shelf().Delete(n)
			w.Shelf().Delete(n + 1)
			seen = append(seen, n)
		}
		for n := range w.Queue().All() {
			if w.Queue().Pop(); n == 199 { // it is empty
				w.Queue().Push(200)
				w.Queue().Push(201)
			}
		}
		if !slices.Equal(seen, []int32{100, 102, 104}) || w.Queue().Len() != 0 {
			t.Errorf("saw %v, and left %d in the queue", seen, w.Queue().Len())
		}
	})
}

func TestSteadyUseAllocatesNothing(t *testing.T) {
	h, n := newHarness(t), int64(0)
	h.run = func(tx *app.Tx) error {
		w := State(tx)
		n++
		w.Shelf().GetOrAdd(int32(n))
		w.Shelf().Delete(int32(n - 10))
		for _, box := range w.Shelf().From(int32(n - 2)) {
			box.SetPacked(tx.Now())
		}
		w.Set().Add(n)
		w.Set().Delete(n - 10)
		if w.Queue().Push(n); w.Queue().Len() > 10 {
			w.Queue().Pop()
		}
		Timer(tx, &Alarm{}).After(time.Duration(n) * time.Hour)
		return nil
	}
	for range 100 {
		h.must(h.try(h.run))
	}
	if allocations := testing.AllocsPerRun(100, func() { h.must(h.try(h.run)) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestABackupTakesListsTooLargeForAMessage(t *testing.T) {
	h, count := newHarness(t), wire.MaxListBytes/int(unsafe.Sizeof(Point{}))+1
	h.do(func(w World) { w.Diary().Put(moment, Track{Points: make([]Point, count)}) })
	h.Failover()
	h.do(func(w World) {
		if track, _ := w.Diary().Get(moment); len(track.Points) != count {
			t.Errorf("got %d points", len(track.Points))
		}
	})
}
