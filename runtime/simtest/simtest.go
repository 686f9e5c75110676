// Package simtest runs your apps in a deterministic simulation of Tandem, in an ordinary Go test.
//
// The handlers run on production nodes, in pairs, with simulated networks, disks and clocks. A test gives a
// random workload to [Sim.Storm], which runs it under crashes, partitions, lost writes, reshards, retries,
// lost answers of effects, and upgrades. The test then checks what must hold:
//
//	simtest.Run(t, func(s *simtest.Sim) {
//		shop := simtest.On(simtest.New(s, newShop), Orders)
//		var sold int
//		s.Storm(func() {
//			if shop.Call(&Order{Item: simtest.OneOf(s, "tea", "jam")}, nil) == nil {
//				sold++
//			}
//		})
//		var report Report
//		s.Must(shop.Call(&GetReport{}, &report))
//		if report.Sold != sold {
//			s.Failf("sold %d, and the report has %d", sold, report.Sold)
//		}
//	})
//
// A failure prints its seed and a short history, and replays exactly. For that, the test and the app must take
// chance only from the [Sim], read no real clock, start no goroutine, and not depend on the order of a Go map.
// Only one of them runs at a time, so none needs a lock. The manual is docs/simulation.md.
package simtest

import (
	"flag"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/sim"
)

const clients = 4

var (
	seeds   = flag.Uint64("tandem.seeds", 20, "how many seeds each simulation runs")
	oneSeed = flag.Uint64("tandem.seed", 0, "the only seed to simulate, printing its whole history")
	trace   = flag.Bool("tandem.trace", false, "with -tandem.seed, print the nodes' logs too")
)

// Sim is one run of a simulation.
type Sim struct{ system *sim.System }

// Run runs a simulation once for each of 20 seeds, or as many as the flag -tandem.seeds says. It fails the test at the first that fails.
func Run(t testing.TB, simulation func(s *Sim)) {
	t.Helper()
	run := func(seed uint64, trace io.Writer) sim.Outcome {
		return sim.Simulate(seed, trace, func(system *sim.System) { simulation(&Sim{system}) })
	}
	if *oneSeed != 0 {
		replay(t, *oneSeed, run)
		return
	}
	for seed := uint64(1); seed <= *seeds; seed++ {
		if outcome := run(seed, nil); outcome.Failure != nil {
			t.Fatal(report(t.Name(), seed, outcome, run(seed, nil)))
		}
	}
}

func replay(t testing.TB, seed uint64, run func(uint64, io.Writer) sim.Outcome) {
	t.Helper()
	var outcome sim.Outcome
	if *trace {
		outcome = run(seed, t.Output())
	} else {
		outcome = run(seed, nil)
		writeEvents(t.Output(), outcome.History)
	}
	if outcome.Failure != nil {
		t.Fatalf("seed %d failed %v", seed, outcome.Failure)
	}
}

// Storm has four clients call work over and over, for a few simulated seconds of faults. Whenever one waits for an
// answer, the others run. Storm returns once the faults have ended, every call has its answer, and the apps have settled.
func (s *Sim) Storm(work func()) { s.system.Storm(clients, work) }

// Settle waits until the apps have no messages, effects or migrations under way. It does not wait for timers.
func (s *Sim) Settle() { s.system.Settle() }

// Sleep lets up to ten minutes of simulated time pass, for the test, one client or an effect.
func (s *Sim) Sleep(d time.Duration) { s.system.Sleep(d) }

// Advance settles, puts every clock forward at once so that timers fire, and settles again.
func (s *Sim) Advance(d time.Duration) { s.system.Advance(d) }

// Rand returns the run's source of chance.
func (s *Sim) Rand() *rand.Rand { return s.system.Random() }

// OneOf returns one of some choices, at random.
func OneOf[T any](s *Sim, choices ...T) T { return choices[s.Rand().IntN(len(choices))] }

// Failf fails the run, and does not return. If its text has "quoted" words, the history that is printed is of those.
func (s *Sim) Failf(format string, args ...any) { s.system.Failf(format, args...) }

// Must fails the run unless err is nil.
func (s *Sim) Must(err error) {
	if err != nil {
		s.Failf("%v", err)
	}
}

// Logf adds a line to the run's history.
func (s *Sim) Logf(format string, args ...any) { s.system.Logf(format, args...) }
