package sampler

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/apptest"
)

// harness runs functions as handlers.
type harness struct {
	*apptest.App
	t   *testing.T
	run func(*app.Tx) error
}

func newHarness(t *testing.T, derive func(BoxView, bool)) *harness {
	h := &harness{t: t}
	h.App = apptest.New(t, func() *Handlers { return &Handlers{Run: func(tx *app.Tx) error { return h.run(tx) }, Derive: derive} })
	return h
}

func (h *harness) try(run func(*app.Tx) error) error {
	h.run = run
	return apptest.On(h.App, In).Send(&Run{})
}

func (h *harness) do(run func(World)) {
	h.t.Helper()
	if err := h.try(func(tx *app.Tx) error { run(State(tx)); return nil }); err != nil {
		h.t.Fatal(err)
	}
}

// plainBox is a Box in plain Go.
type plainBox struct {
	label  string
	weight float64
	packed time.Time
	track  Track
	grid   [][]int32
	boxes  plainBoxes
}

type plainBoxes map[int32]*plainBox

func (boxes plainBoxes) clone() plainBoxes {
	clones := plainBoxes{}
	for number, box := range boxes {
		clone := *box
		clone.boxes, clones[number] = box.boxes.clone(), &clone
	}
	return clones
}

func (boxes plainBoxes) String() string {
	text := fmt.Sprint(len(boxes))
	for _, number := range slices.Sorted(maps.Keys(boxes)) {
		b := boxes[number]
		text += fmt.Sprintf("{%d %q %v %v %v %v %v}", number, b.label, b.weight, b.packed, b.track, b.grid, b.boxes)
	}
	return text
}

func plainOf(boxes BoxMap) plainBoxes {
	plain := plainBoxes{}
	for listed := range boxes.All() {
		b, _ := boxes.Get(listed.Number())
		plain[b.Number()] = &plainBox{b.Label(), b.Weight(), b.Packed(), b.Track(), b.Grid().Slice(), plainOf(b.Boxes())}
	}
	if len(plain) != boxes.Len() {
		panic(fmt.Sprintf("a map of %d says that it has %d", len(plain), boxes.Len()))
	}
	return plain
}

// change does one random thing to both.
func change(random *rand.Rand, boxes BoxMap, plain plainBoxes) {
	number := random.Int32N(4)
	if random.IntN(5) == 0 {
		if boxes.Delete(number) != (plain[number] != nil) {
			panic("Delete disagrees")
		}
		delete(plain, number)
		return
	}
	box, added := boxes.GetOrAdd(number)
	if added != (plain[number] == nil) {
		panic("GetOrAdd disagrees")
	} else if added {
		plain[number] = &plainBox{boxes: plainBoxes{}}
	}
	switch p, n := plain[number], random.IntN(3); random.IntN(9) {
	case 0:
		p.label = strings.Repeat("x", n)
		box.SetLabel(p.label)
	case 1:
		p.weight = []float64{0, math.Copysign(0, -1), math.NaN()}[n]
		box.SetWeight(p.weight)
	case 2:
		p.packed = []time.Time{{}, time.Unix(0, 0).UTC(), moment}[n]
		box.SetPacked(p.packed.Local())
	case 3:
		p.track = Track{Points: slices.Repeat([]Point{{X: random.Float64()}}, n), Started: moment}
		box.SetTrack(Track{p.track.Points, moment.In(time.FixedZone("", 3600))})
	case 4:
		p.grid = slices.Repeat([][]int32{{random.Int32()}, nil}, n)
		box.SetGrid(p.grid)
	default:
		change(random, box.Boxes(), p.boxes)
	}
}

// Failover reads the state from a backup that was built by a snapshot and deltas.
func TestUndoDeltasAndSnapshotsMatchPlainGo(t *testing.T) {
	for seed := range uint64(40) {
		random, h := rand.New(rand.NewPCG(seed, 0)), newHarness(t, nil)
		plain := [2]plainBoxes{{}, {}}
		for step := range 120 {
			draft, fails := [2]plainBoxes{plain[0].clone(), plain[1].clone()}, random.IntN(4) == 0
			err := h.try(func(tx *app.Tx) error {
				for range random.IntN(12) {
					side := random.IntN(2)
					change(random, []BoxMap{State(tx).Left(), State(tx).Right()}[side], draft[side])
				}
				if fails {
					return errors.New("undo")
				}
				return nil
			})
			if err == nil {
				plain = draft
			} else if err.Error() != "Run: undo" {
				t.Fatalf("seed %d, step %d: %v", seed, step, err)
			}
			if random.IntN(10) == 0 {
				h.Failover()
			}
			h.do(func(w World) {
				if got, want := fmt.Sprint(plainOf(w.Left()), plainOf(w.Right())), fmt.Sprint(plain[0], plain[1]); got != want {
					t.Fatalf("seed %d, step %d:\ngot  %s\nwant %s", seed, step, got, want)
				}
			})
		}
	}
}

func heapBytes() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestManyEntitiesComeAndGo(t *testing.T) {
	const count, batch = 200_000, 1000
	h, empty := newHarness(t, nil), heapBytes()
	each := func(visit func(boxes BoxMap, number int32) bool) {
		for first := int32(0); first < count; first += batch {
			h.do(func(w World) {
				for number := first; number < first+batch; number++ {
					if !visit(w.Left(), number) {
						t.Fatalf("box %d", number)
					}
				}
			})
		}
	}
	each(func(boxes BoxMap, n int32) bool { _, added := boxes.GetOrAdd(n); return added })
	full := heapBytes()
	each(func(boxes BoxMap, n int32) bool { return n%10 == 0 || boxes.Delete(n) })
	each(func(boxes BoxMap, n int32) bool { return boxes.Delete(n) == (n%10 == 0) })
	if after := heapBytes(); after > empty+(full-empty)/20 {
		t.Errorf("the heap went from %d to %d, and back only to %d", empty, full, after)
	}
	runtime.KeepAlive(h)
}

func TestALoopMayAddAndDelete(t *testing.T) {
	newHarness(t, nil).do(func(w World) {
		for n := range int32(10) {
			w.Left().GetOrAdd(n)
		}
		visited := 0
		for box := range w.Left().All() {
			n := box.Number()
			w.Left().Delete(n)
			w.Left().Delete(n ^ 1)
			w.Left().GetOrAdd(n + 100)
			visited++
		}
		if visited != 5 || w.Left().Len() != 5 {
			t.Errorf("visited %d, leaving %d", visited, w.Left().Len())
		}
	})
}

func TestStateCannotBeChangedBehindItsBack(t *testing.T) {
	newHarness(t, nil).do(func(w World) {
		box, _ := w.Left().GetOrAdd(1)
		grid, track := [][]int32{{1}}, Track{Points: []Point{{X: 1}}}
		box.SetGrid(grid)
		box.SetTrack(track)
		grid[0][0], track.Points[0].X = 2, 2
		box.Grid().At(0)[0], box.Grid().Slice()[0][0], box.Track().Points[0].X = 3, 3, 3
		if box.Grid().At(0)[0] != 1 || box.Track().Points[0].X != 1 {
			t.Errorf("got %v and %v", box.Grid().Slice(), box.Track())
		}
	})
}

func TestMisuseIsUndoneAndReported(t *testing.T) {
	h := newHarness(t, nil)
	var keptBox Box
	var keptMap BoxMap
	h.do(func(w World) {
		keptMap = w.Left()
		keptBox, _ = keptMap.GetOrAdd(1)
	})
	const stale = "an entity was used after it was deleted"
	for i, c := range []struct {
		misuse func(*app.Tx, World)
		want   string
	}{
		{func(*app.Tx, World) { keptBox.Label() }, stale},
		{func(*app.Tx, World) { keptMap.Len() }, stale},
		{func(_ *app.Tx, w World) { box, _ := w.Left().Get(2); box.SetLabel("") }, stale},
		{func(_ *app.Tx, w World) { box, _ := w.Left().Get(1); w.Left().Delete(1); box.SetLabel("") }, stale},
		{func(_ *app.Tx, w World) {
			box, _ := w.Left().Get(1)
			inner := box.Boxes()
			w.Left().Delete(1)
			inner.GetOrAdd(1)
		}, stale},
		{func(tx *app.Tx, _ World) { Out.Send(tx, &Everything{Text: strings.Repeat("x", 4<<20)}) }, "over the limit of 4 MiB"},
		{func(_ *app.Tx, w World) { box, _ := w.Left().Get(1); box.SetLabel(strings.Repeat("x", 17<<20)) }, "over the limit of 16 MiB"},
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
			if w.Count() != 0 || w.Left().Len() != 1 {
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
	h := newHarness(t, func(box BoxView, deleted bool) {
		if calls = append(calls, fmt.Sprint(box.Number(), box.Label(), deleted)); box.Label() == "bad" {
			panic("a bug in the hook")
		}
	})
	label := func(text string) func(World) {
		return func(w World) { box, _ := w.Left().GetOrAdd(1); box.SetLabel("draft"); box.SetLabel(text) }
	}
	h.do(label("bad"))
	_ = h.try(func(tx *app.Tx) error { label("undone")(State(tx)); return errors.New("undo") })
	h.do(func(w World) { w.Left().GetOrAdd(2); w.Left().Delete(2) })
	h.do(label("good"))
	h.do(func(w World) { w.Left().Delete(1) })
	// Each comes twice: on the primary, then on the backup.
	if want := []string{"1badfalse", "1badfalse", "1goodfalse", "1goodfalse", "1goodtrue", "1goodtrue"}; !slices.Equal(calls, want) {
		t.Errorf("got %q, want %q", calls, want)
	}
}
