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
	seeds         = flag.Uint64("seeds", 300, "how many seeds TestSeeds runs")
	operatorSeeds = flag.Uint64("operator-seeds", 300, "how many seeds TestOperator runs")
	siteSeeds     = flag.Uint64("site-seeds", 30, "how many seeds TestTwoSites runs")
	firstSeed     = flag.Uint64("first-seed", 1, "the first of them")
	maxFailures   = flag.Uint64("failures", 1, "how many may fail before it stops")
	oneSeed       = flag.Uint64("seed", 0, "the only seed to run, printing all that happens")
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
	for seed := range uint64(10) {
		first, _ := RunOperator(seed, nil)
		again, _ := RunOperator(seed, io.Discard)
		if first != again {
			t.Errorf("with an operator, seed %d gave %+v, then %+v", seed, first, again)
		}
	}
	for seed := range uint64(3) {
		first, _ := RunSites(seed, nil)
		if again, _ := RunSites(seed, io.Discard); first != again {
			t.Errorf("with two sites, seed %d gave %+v, then %+v", seed, first, again)
		}
	}
}

func TestSeeds(t *testing.T) { runSeeds(t, Run, *seeds) }

func TestOperator(t *testing.T) { runSeeds(t, RunOperator, *operatorSeeds) }

func TestTwoSites(t *testing.T) { runSeeds(t, RunSites, *siteSeeds) }

func runSeeds(t *testing.T, run func(uint64, io.Writer) (Result, error), seeds uint64) {
	t.Helper()
	if *oneSeed != 0 {
		if _, err := run(*oneSeed, os.Stdout); err != nil {
			t.Fatal(err)
		}
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(1500)) // the heap is tiny, and would be collected all the time
	var next, failures, orders, faults, epochs, switches, reshards, fingerprint atomic.Uint64
	var runners sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		runners.Go(func() {
			for i := next.Add(1); i <= seeds && failures.Load() < *maxFailures; i = next.Add(1) {
				seed := *firstSeed + i - 1
				result, err := run(seed, nil)
				if err != nil {
					failures.Add(1)
					t.Errorf("seed %d failed %v\nreplay it with: go test ./runtime/internal/sim -run %s -seed %[1]d", seed, err, t.Name())
				}
				orders.Add(uint64(result.Orders))
				faults.Add(uint64(result.Faults))
				epochs.Add(result.Epochs)
				switches.Add(uint64(result.Switches))
				reshards.Add(uint64(result.Reshards))
				fingerprint.Add(result.Fingerprint)
			}
		})
	}
	runners.Wait()
	t.Logf("%d seeds: %d orders, %d faults drawn, %d epochs, %d site switches, %d reshards; fingerprint %x",
		min(next.Load(), seeds), orders.Load(), faults.Load(), epochs.Load(), switches.Load(), reshards.Load(), fingerprint.Load())
}
