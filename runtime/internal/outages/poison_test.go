//go:build linux

package outages

import (
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/hazard"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/client"
)

func (p *pair) expectFewDeaths() {
	p.t.Helper()
	if deaths := p.deaths.Load(); deaths < 1 || deaths > 3 {
		p.t.Errorf("%d processes have died, want 1 to 3", deaths)
	}
}

func TestAPoisonMessageBecomesADeadLetter(t *testing.T) {
	for _, c := range []struct {
		harm         hazard.Harm
		setup        string
		cause, stack string
	}{
		{hazard.HarmExit, "", "ended the process", ""},
		{hazard.HarmBadError, "", "ended the process", ""},
		{hazard.HarmOverflow, "", "overflowed its stack", "hazard.recurse"},
		{hazard.HarmExhaust, "ulimit -d 400000; ", "ended the process", "onCount"},
		{hazard.HarmHang, "", "did not return", "onCount"},
	} {
		t.Run(c.harm.String(), func(t *testing.T) {
			if raceDetector && c.setup != "" {
				t.Skip("the race detector needs more memory than the cap")
			}
			var flags []string
			if c.harm == hazard.HarmHang {
				flags = []string{"--handler-timeout", "1s"}
			} else {
				flags = []string{"--handler-timeout", "0"} // a busy machine may take long to fill a stack
			}
			p := startPair(t, c.setup, flags...)
			sender, err := hazard.Work.Dial(p.ctx, p.addresses, client.Options{})
			must(t, err)
			began := time.Now()
			for i := range 1001 {
				var m hazard.Count
				if i == 500 {
					m.Harm = c.harm
				}
				must(t, sender.Send(p.ctx, &m))
			}
			must(t, sender.Close(p.ctx))
			t.Logf("all was acked after %v and %d deaths", time.Since(began), p.deaths.Load())
			p.expectCount(1000)
			p.expectFewDeaths()
			letters := p.deadLetters()
			if len(letters) != 1 || !strings.Contains(letters[0], "Count: poison: its handler "+c.cause) {
				t.Errorf("the dead letters are %q", letters)
			}
			p.awaitLog("found a poison message")
			_, line, _ := strings.Cut(p.log.String(), "the last process ended while a handler was running")
			line, _, _ = strings.Cut(line, "\n")
			if !strings.Contains(line, "message=Count") || !strings.Contains(line, c.stack) {
				t.Errorf("the death is logged as %s", line)
			}
		})
	}
}

func TestAPoisonCallFailsEvenIfItIsRepeatedByHand(t *testing.T) {
	p := startPair(t, "")
	caller := p.caller()
	for range 5 {
		_, err := caller.Count(p.ctx, &hazard.Count{Harm: hazard.HarmExit})
		testkit.ExpectError(t, err, "poison")
		if _, failed := errors.AsType[*client.Failure](err); !failed {
			t.Errorf("the error is a %T", err)
		}
		_, err = caller.Count(p.ctx, &hazard.Count{})
		must(t, err)
	}
	p.expectCount(5)
	p.expectFewDeaths()
}

func TestAPoisonTimerIsSetAsideAndDoesNotRepeat(t *testing.T) {
	p := startPair(t, "")
	must(t, p.caller().Schedule(p.ctx, &hazard.Schedule{Harm: hazard.HarmExit, After: 200 * time.Millisecond, Repeats: true}))
	p.awaitLog("found a poison timer")
	p.expectCount(0)
	letters := p.deadLetters()
	if len(letters) != 1 || !strings.Contains(letters[0], "cancelled") || len(p.timers()) != 0 {
		t.Errorf("the dead letters are %q, and the timers %v", letters, p.timers())
	}
	p.expectFewDeaths()
}

// The first timer's handler runs again after each death, so the second has a new due time each time.
func TestAPoisonTimerThatIsSetInItsOwnBatchIsFound(t *testing.T) {
	p := startPair(t, "")
	must(t, p.caller().Schedule(p.ctx, &hazard.Schedule{Harm: hazard.HarmChain, After: 200 * time.Millisecond}))
	p.awaitLog("found a poison timer")
	p.expectCount(1)
}

func TestAKillInAHandlerBlamesNobody(t *testing.T) {
	p := startPair(t, "")
	caller := p.caller()
	const rounds = 3
	for range rounds {
		primary := p.processes[p.primary()].Load()
		time.AfterFunc(150*time.Millisecond, func() { _ = primary.Kill() })
		deaths := p.deaths.Load()
		_, err := caller.Count(p.ctx, &hazard.Count{Harm: hazard.HarmSleep})
		must(t, err)
		p.await("the kill", func() bool { return p.deaths.Load() > deaths })
	}
	p.expectCount(rounds)
}

func TestAStuckHandlerIsReportedAndDoesNotOutlastSIGTERM(t *testing.T) {
	p := startPair(t, "", "--handler-timeout", "0")
	primary := p.processes[p.primary()].Load()
	must(t, p.caller().Schedule(p.ctx, &hazard.Schedule{Harm: hazard.HarmHang, After: 100 * time.Millisecond}))
	p.awaitLog("the node is stuck: the handler of timer Count has not returned")
	p.awaitLog("onCount")
	if p.deaths.Load() != 0 {
		t.Fatal("a node with no limit on handlers has ended by itself")
	}
	must(t, primary.Signal(syscall.SIGTERM))
	p.await("the end of the node", func() bool { return p.deaths.Load() == 1 })
}

func TestAnOperatorListsAndCancelsATimer(t *testing.T) {
	p := startPair(t, "")
	caller := p.caller()
	must(t, caller.Schedule(p.ctx, &hazard.Schedule{Harm: hazard.HarmExit, After: time.Hour, Repeats: true}))
	timers := p.timers()
	if len(timers) != 1 || timers[0].Every != "1h0m0s" || string(timers[0].JSON) != `{"harm":"exit"}` || time.Until(timers[0].Due) < 50*time.Minute {
		t.Fatalf("the timers are %+v", timers)
	}
	primary := p.primary()
	testkit.ExpectError(t, p.admins[1-primary].CancelTimer(p.ctx, timers[0].ID), "not the primary")
	must(t, p.admins[primary].CancelTimer(p.ctx, timers[0].ID))

	// Another timer takes its slot, and the old id must not reach that.
	must(t, caller.Schedule(p.ctx, &hazard.Schedule{After: time.Hour}))
	for _, id := range []string{timers[0].ID, "4000000000-00000000", "soon"} {
		if err := p.admins[primary].CancelTimer(p.ctx, id); !errors.Is(err, admin.ErrRefused) {
			t.Errorf("cancelling %s gives error %v", id, err)
		}
	}
	must(t, p.processes[primary].Load().Kill())
	p.await("the kill", func() bool { return p.deaths.Load() == 1 })
	if timers := p.timers(); len(timers) != 1 || timers[0].Every != "" {
		t.Errorf("after a failover, the timers are %+v", timers)
	}
}
