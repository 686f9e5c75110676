package sim

import (
	"flag"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	seeds       = flag.Uint64("seeds", 300, "how many seeds TestSeeds runs")
	firstSeed   = flag.Uint64("first-seed", 1, "the first of them")
	maxFailures = flag.Uint64("failures", 1, "how many may fail before it stops")
	oneSeed     = flag.Uint64("seed", 0, "the only seed to run, printing all that happens")
)

func TestASeedReplaysExactly(t *testing.T) {
	seen := map[uint64]bool{}
	for seed := range uint64(20) {
		first, _ := Run(seed, nil)
		again, _ := Run(seed, io.Discard)
		if first != again || seen[first.Fingerprint] {
			t.Errorf("seed %d gave %+v, then %+v (seen for another seed: %t)", seed, first, again, seen[first.Fingerprint])
		}
		seen[first.Fingerprint] = true
	}
}

func TestSeeds(t *testing.T) {
	if *oneSeed != 0 {
		if _, err := Run(*oneSeed, os.Stdout); err != nil {
			t.Fatal(err)
		}
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(1500)) // the heap is tiny, and would be collected all the time
	var next, failures, orders, faults, epochs atomic.Uint64
	var runners sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		runners.Go(func() {
			for i := next.Add(1); i <= *seeds && failures.Load() < *maxFailures; i = next.Add(1) {
				seed := *firstSeed + i - 1
				result, err := Run(seed, nil)
				if err != nil {
					failures.Add(1)
					t.Errorf("seed %d failed %v\nreplay it with: go test ./runtime/internal/sim -run TestSeeds -seed %[1]d", seed, err)
				}
				orders.Add(uint64(result.Orders))
				faults.Add(uint64(result.Faults))
				epochs.Add(result.Epochs)
			}
		})
	}
	runners.Wait()
	t.Logf("%d seeds: %d orders, %d faults drawn, %d epochs", min(next.Load(), *seeds), orders.Load(), faults.Load(), epochs.Load())
}
