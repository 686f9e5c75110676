package counter_test

import (
	"os/exec"
	"testing"

	"github.com/tandem-platform/tandem/examples/counter"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/runtime/apptest"
)

func TestHandlers(t *testing.T) {
	a := apptest.New(t, func() *counter.Handlers { return new(counter.Handlers) })
	for _, amount := range []int64{2, 3} {
		if err := apptest.On(a, counter.Adds).Send(&counter.Add{Name: "visits", Amount: amount}); err != nil {
			t.Fatal(err)
		}
		a.Failover()
		a.Redeliver()
	}
	totals := apptest.On(a, counter.Totals).Received()
	if len(totals) != 2 || *totals[1].(*counter.Total) != (counter.Total{Name: "visits", Value: 5}) {
		t.Errorf("got %v", totals)
	}
}

// This does what the README beside it says to do by hand.
func TestACounterSurvivesItsPrimary(t *testing.T) {
	node, add := launchtest.Build(t, "./node"), launchtest.Build(t, "./add")
	dir := t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	pair, err := group.NewPair("counter", dir, node)
	if err == nil {
		err = pair.Start(ctx)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"visits = 2\n", "visits = 4\n"} {
		if got, err := exec.CommandContext(ctx, add, "-to", pair.Addresses(), "visits", "2").CombinedOutput(); string(got) != want {
			t.Fatalf("got %s, error %v", got, err)
		}
		pair[0].Kill()
	}
}
