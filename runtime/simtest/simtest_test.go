package simtest_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/depot"
	"github.com/tandem-platform/tandem/internal/testapps/depot/later"
	"github.com/tandem-platform/tandem/runtime/simtest"
)

// Nodes go back and forth between two versions, so each program follows the other, and takes over its timers, effects and messages.
func TestNothingIsLostThroughUpgradesAndRollbacks(t *testing.T) {
	simtest.Run(t, func(s *simtest.Sim) {
		a := simtest.NewSharded(s, simtest.OneOf(s, 1, 2), depot.New)
		simtest.Upgrade(a, later.New)
		orders := simtest.On(a, later.Orders)
		want := make([]later.Sight, 30)
		for i := range len(want) / 2 {
			orders.Send(&later.Add{Bin: fmt.Sprint("bin", i)})
		}
		stamps := 0
		s.Storm(func() {
			i := s.Rand().IntN(len(want))
			bin := fmt.Sprint("bin", i)
			switch s.Rand().IntN(5) {
			case 0:
				s.Must(orders.Call(&later.Label{Bin: bin, Label: "x"}, nil))
			case 1:
				s.Must(orders.Call(&later.Peek{Bin: bin}, nil))
				succeedsIfKnown(s, orders.Call(&later.Census{Sizes: []later.Size{later.SizeSmall, later.SizeLarge}, Exact: true}, nil))
			case 2:
				s.Must(orders.Call(&later.Add{Bin: bin, Units: 3}, nil))
				want[i].Count += 3
			default:
				if succeedsIfKnown(s, orders.Call(&later.Stamp{Bin: bin}, nil)) {
					want[i].Stamps++
					stamps++
				}
			}
		})
		s.Advance(time.Second)
		for i, sight := range want {
			bin := fmt.Sprint("bin", i)
			var got, twin later.Sight
			s.Must(orders.Call(&later.Peek{Bin: bin}, &got))
			s.Must(orders.Call(&later.Peek{Bin: bin + "'s twin"}, &twin))
			n := sight.Stamps
			sight = later.Sight{Count: sight.Count, Stamps: n, Echoes: 2 * n, Parts: n, Archived: n, Colours: n, Migrations: min(got.Migrations, 1)}
			if got != sight || twin.Echoes != n {
				s.Failf("%q has %+v, and its twin %d echoes; want %+v", bin, got, twin.Echoes, sight)
			}
		}
		if got := len(simtest.On(a, later.Stamped).Received()); got != stamps {
			s.Failf("%d stamps were sent on, want %d", got, stamps)
		}
	})
}

func succeedsIfKnown(s *simtest.Sim, err error) bool {
	if err != nil && !strings.Contains(err.Error(), "does not carry this message") {
		s.Must(err)
	}
	return err == nil
}

// failing is a test that is meant to fail.
type failing struct {
	testing.TB
	text string
}

func (f *failing) Fatal(args ...any) {
	f.text = fmt.Sprint(args...)
	runtime.Goexit()
}

func failureOf(t *testing.T, simulation func(*simtest.Sim)) string {
	f := &failing{TB: t}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		simtest.Run(f, simulation)
	}()
	<-ended
	return f.text
}

func TestAFailureGivesItsSeedAndTheHistoryOfWhatItNames(t *testing.T) {
	simulation := func(s *simtest.Sim) {
		orders := simtest.On(simtest.New(s, depot.New), depot.Orders)
		s.Storm(func() { s.Must(orders.Call(&depot.Put{Bin: simtest.OneOf(s, "nuts", "bolts"), Amount: 2}, nil)) })
		s.Failf("%q is wrong", "nuts")
	}
	text := failureOf(t, simulation)
	for _, want := range []string{"seed 1 failed", `depot is called with Put{"bin":"nuts","amount":2}`, "fault: ", "-tandem.seed=1"} {
		if !strings.Contains(text, want) {
			t.Errorf("the report lacks %q:\n%s", want, text)
		}
	}
	if strings.Contains(text, "bolts") || strings.Contains(text, "not replay") || strings.Count(text, "\n") > 32 || text != failureOf(t, simulation) {
		t.Errorf("the report is long, beside the point, or not the same twice:\n%s", text)
	}
}

func TestWhatNoTestWantsFailsTheRun(t *testing.T) {
	runs := 0
	for want, simulation := range map[string]func(*simtest.Sim){
		"dead letter that the test has not taken": func(s *simtest.Sim) {
			simtest.On(simtest.New(s, depot.New), later.Orders).Send(&later.Stamp{Bin: "nuts"})
		},
		"cannot migrate a row: migrating a Bin to version 2: it is cursed": func(s *simtest.Sim) {
			a := simtest.New(s, depot.New)
			simtest.Upgrade(a, later.New)
			simtest.On(a, depot.Orders).Send(&depot.Put{Bin: later.Cursed})
			s.Storm(func() {})
		},
		"the later model of depot cannot read": func(s *simtest.Sim) { simtest.Upgrade(simtest.New(s, later.New), depot.New) },
		"panic: in the work":                   func(s *simtest.Sim) { simtest.New(s, depot.New); s.Storm(func() { panic("in the work") }) },
		"does not replay exactly": func(s *simtest.Sim) {
			runs++
			s.Must(simtest.On(simtest.New(s, depot.New), depot.Orders).Call(&depot.Put{Amount: int64(runs)}, nil))
			s.Failf("no")
		},
	} {
		if text := failureOf(t, simulation); !strings.Contains(text, want) {
			t.Errorf("the report lacks %q:\n%s", want, text)
		}
	}
}
