package main

import (
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/hazard"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/transport/client"
)

func TestListingAndCancellingTimers(t *testing.T) {
	node, dir := launchtest.Build(t, "../../internal/testapps/hazard/node"), t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	pair, err := group.NewPair("hazard", dir, node)
	must(t, err)
	must(t, pair.Start(ctx))
	work, err := hazard.Work.Connect(ctx, pair.Addresses(), client.Options{})
	must(t, err)
	defer work.Close()
	for _, harm := range []hazard.Harm{hazard.HarmExit, hazard.HarmHang} {
		must(t, work.Schedule(ctx, &hazard.Schedule{Harm: harm, After: time.Hour}))
	}
	admins := pair[1].Admin.Address + "," + pair[0].Admin.Address
	expectLines := func(count int, want string, args ...string) {
		t.Helper()
		output, err := tandem(ctx, append([]string{"timers"}, args...)...)
		if err != nil || strings.Count(output, "\n") != count || strings.Count(output, want) != count {
			t.Errorf("%v printed %q, with error %v", args, output, err)
		}
	}
	expectLines(2, `"type":"Count"`, "list", admins)
	expectLines(0, "Peek", "list", admins, "--message", "Peek")
	_, err = tandem(ctx, "timers", "list", admins, "--message", "Cuont")
	testkit.ExpectError(t, err, `no message "Cuont"`)
	_, err = tandem(ctx, "timers", "cancel", admins, "7-00000000")
	testkit.ExpectError(t, err, "1 of 1 timers were not cancelled")
	expectLines(2, "cancelled", "cancel", admins, "--message", "Count")
	expectLines(0, "Count", "list", admins)
}
