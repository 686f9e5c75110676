package env_test

import (
	"errors"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/env/envtest"
)

type clock struct{ elapsed time.Duration }

func (c *clock) Elapsed() time.Duration { return c.elapsed }
func (c *clock) Wall() time.Time        { return time.Time{} }

func TestAPauseDoesNotCountAsTheNodesTime(t *testing.T) {
	c := new(clock)
	e := &env.Env{Limits: env.Limits{}.WithDefaults(), Clock: c}
	for _, gap := range []time.Duration{30 * time.Millisecond, time.Hour} {
		c.elapsed += gap
		e.BeginStep()
	}
	if e.Now() != 130*time.Millisecond {
		t.Errorf("the time is %v", e.Now())
	}
	e.WakeBy(e.Now() + time.Millisecond)
	e.WakeBy(e.Now() + time.Second)
	if e.Wait() != time.Millisecond {
		t.Errorf("the host may wait %v", e.Wait())
	}
}

func TestRetriesAreSpreadOverTheSecondHalfOfTheirDelay(t *testing.T) {
	e := envtest.New(env.Limits{})
	seen := map[time.Duration]bool{}
	for range 100 {
		at := e.RetryAt(time.Second)
		if at < time.Second/2 || at > time.Second || seen[at] {
			t.Fatalf("a retry is at %v, after %v", at, seen)
		}
		seen[at] = true
	}
}

func TestAWorkerIsBusyUntilItsResultIsDelivered(t *testing.T) {
	e := envtest.New(env.Limits{})
	w := e.NewWorker("test")
	first := errors.New("first")
	w.Start(func() error { return first }, e.Fail)
	if !w.Busy() || !e.Work() || w.Busy() {
		t.Error("it is not busy for just as long as its job")
	}
	e.Fail(errors.New("second"))
	if !errors.Is(e.Err(), first) {
		t.Errorf("the node's error is %v", e.Err())
	}
}
