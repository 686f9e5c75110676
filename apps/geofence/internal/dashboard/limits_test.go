package dashboard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/runtime/admin"
)

// These tests run on synctest's clock, so their times are exact.

func TestACacheLoadsOnceForAllAndOnlyWhileItIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var loads atomic.Int64
		c := cache[int64]{ctx: t.Context(), load: func(context.Context, *int64) (*int64, error) { return new(loads.Add(1)), nil }}
		var viewers sync.WaitGroup
		for range 100 {
			viewers.Go(func() {
				if got, err := c.get(t.Context()); err != nil || *got != 1 {
					t.Errorf("got %v, %v", got, err)
				}
			})
		}
		viewers.Wait()
		time.Sleep(time.Hour)
		const untilIdle = int64(idleAfter / refreshEvery)
		if loads.Load() != untilIdle {
			t.Errorf("it loaded %d times, want %d", loads.Load(), untilIdle)
		} else if got, err := c.get(t.Context()); err != nil || *got != untilIdle+1 {
			t.Errorf("after a rest, got %v, %v; want a fresh value", got, err)
		}
	})
}

func TestACacheOutlastsFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		errDown, loads := errors.New("down"), 0
		c := cache[int]{ctx: t.Context(), load: func(context.Context, *int) (*int, error) {
			if loads++; loads != 2 {
				return new(-1), errDown
			}
			return new(loads), nil
		}}
		if _, err := c.get(t.Context()); !errors.Is(err, errDown) {
			t.Errorf("at first, got %v", err)
		}
		time.Sleep(4 * refreshEvery)
		if got, err := c.get(t.Context()); err != nil || *got != 2 {
			t.Errorf("got %v, %v; want the last good value", got, err)
		}
	})
}

func TestACacheSaysWhenItIsStalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var down atomic.Bool
		c := cache[int]{ctx: t.Context(), load: func(context.Context, *int) (*int, error) {
			if down.Load() {
				return nil, errors.New("down")
			}
			return new(1), nil
		}}
		for i, step := range []struct {
			down    bool
			lasts   time.Duration
			stalled bool
		}{{true, 0, false}, {true, stalledAfter, false}, {true, time.Second, true}, {false, time.Second, false}, {true, time.Hour, false}} {
			down.Store(step.down)
			time.Sleep(step.lasts)
			if got := c.isStalled(); got != step.stalled {
				t.Errorf("step %d: got %v", i, got)
			}
		}
	})
}

func TestRolesFromBeforeAKillDoNotShowAPairAsWhole(t *testing.T) {
	asked := time.Now()
	scan := roleScan{askedAt: asked, pairs: []pairStatus{
		{"processor", []nodeStatus{{Role: admin.Backup}, {Role: admin.Primary}}},
		{"receiver", []nodeStatus{{Role: down}, {Role: admin.Primary}}},
	}}
	before, after := asked.Add(-time.Millisecond), asked.Add(time.Millisecond)
	if got := fmt.Sprint(scan.isWholeSince("processor", before), scan.isWholeSince("processor", after), scan.isWholeSince("receiver", before)); got != "true false false" {
		t.Errorf("got %s", got)
	}
}

func TestASweepKeepsToItsRateAndYieldsToABusyNode(t *testing.T) {
	for pageTime, want := range map[time.Duration]time.Duration{0: 2 * time.Second, 50 * time.Millisecond: 20050 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			started, pages := time.Now(), 0
			err := sweep(t.Context(), func() (int, bool, error) {
				time.Sleep(pageTime)
				pages++
				return 500, pages <= 200, nil
			})
			if took := time.Since(started); err != nil || took != want {
				t.Errorf("with pages of %v it took %v, %v; want %v", pageTime, took, err, want)
			}
		})
	}
}

func TestTheGateTakesTurnsAndRefusesTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const work, extra = 10 * time.Millisecond, 7
		g, started := newGate(), time.Now()
		handler := g.admit(func(_ http.ResponseWriter, r *http.Request) {
			if err := g.inTurn(r.Context(), func() error { return pace.Sleep(r.Context(), work) }); err != nil {
				t.Error(err)
			}
		})
		var refused atomic.Int64
		var viewers sync.WaitGroup
		for range maxAdmitted + extra {
			viewers.Go(func() {
				w := httptest.NewRecorder()
				if handler(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)); w.Code == http.StatusServiceUnavailable {
					refused.Add(1)
				}
			})
		}
		viewers.Wait()
		if took := time.Since(started); refused.Load() != extra || took != (2*maxAdmitted-1)*work {
			t.Errorf("%d were refused, and the rest took %v", refused.Load(), took)
		}
	})
}

func TestASearchGivesTheFirstFewInNaturalOrder(t *testing.T) {
	ids := []string{"tram", "Airport bus", "Bus"}
	for i := 500; i > 0; i-- {
		ids = append(ids, fmt.Sprint("bus-", i))
	}
	f := search{text: "bus"}.places(ids)
	if got := fmt.Sprint(f.Total, len(f.Matches), f.Matches[0].ID, ",", f.Matches[1].ID, ",", f.Matches[3].ID, ",", f.Matches[99].ID); got != "502 100Bus,Airport bus,bus-2,bus-98" {
		t.Errorf("got %s", got)
	}
}

func TestTilesThatThePageCouldNotUseAreRefused(t *testing.T) {
	for tiles, good := range map[string]bool{
		"": true, "https://tiles.example.com:8443/{z}/{x}/{y}.png?key=1": true,
		"https://{s}.example.com/{z}/{x}/{y}.png": false, "tiles.example.com/{z}/{x}/{y}.png": false,
		"https://example.com/{z}/{x}.png": false, "https://example.com; script-src */{z}/{x}/{y}": false,
	} {
		if err := CheckTiles(tiles); (err == nil) != good {
			t.Errorf("%q: got %v", tiles, err)
		}
	}
}
