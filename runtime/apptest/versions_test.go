package apptest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/depot"
	"github.com/tandem-platform/tandem/internal/testapps/depot/later"
	"github.com/tandem-platform/tandem/runtime/apptest"
	"github.com/tandem-platform/tandem/runtime/glue"
)

func expectSight(t *testing.T, a *apptest.App, bin string, want later.Sight) {
	t.Helper()
	var got later.Sight
	if err := apptest.On(a, later.Orders).Call(&later.Peek{Bin: bin}, &got); err != nil || got != want {
		t.Errorf("%s has %+v, error %v; want %+v", bin, got, err, want)
	}
}

func TestTheEarlierProgramCarriesWhatItDoesNotKnow(t *testing.T) {
	a := apptest.NewSharded(t, 2, depot.New)
	send := func(messages ...later.OrdersMessage) {
		for _, m := range messages {
			must(t, apptest.On(a, later.Orders).Send(m))
		}
	}
	send(&later.Add{Bin: "old", Units: 1})
	must(t, apptest.Upgrade(a, later.New))
	send(&later.Stamp{Bin: "old"}, &later.Stamp{Bin: "new"}, &later.Stamp{Bin: "dropped"})

	must(t, apptest.Upgrade(a, depot.New))
	send(&later.Add{Bin: "old", Units: 2}, &later.Label{Bin: "new", Label: "x"}, &later.Drop{Bin: "dropped"})
	send(&later.Add{Bin: "dropped", Units: 4}) // in the slot of the last, which must pass nothing on
	a.Advance(time.Hour)
	a.Failover()
	a.Failover()
	expectSight(t, a, "old", later.Sight{Count: 3})

	must(t, apptest.Upgrade(a, later.New))
	a.Advance(time.Hour)
	expectSight(t, a, "old", later.Sight{Count: 3, Stamps: 1, Echoes: 2, Parts: 1, Archived: 1, Colours: 1, Migrations: 1})
	expectSight(t, a, "new", later.Sight{Stamps: 1, Echoes: 2, Parts: 1, Archived: 1, Colours: 1})
	expectSight(t, a, "dropped", later.Sight{Count: 4, Echoes: 2, Archived: 1, Migrations: 1})
	if sent := apptest.On(a, later.Stamped).Received(); len(sent) != 3 || len(a.DeadLetters()) > 0 {
		t.Errorf("%d stamps were sent on, and the dead letters are %v", len(sent), a.DeadLetters())
	}
}

func TestARowThatCannotBeMigratedFailsOnlyItsOwnHandlers(t *testing.T) {
	a := apptest.New(t, depot.New)
	orders := apptest.On(a, later.Orders)
	must(t, orders.Send(&later.Add{Bin: later.Cursed, Units: 1}))
	must(t, orders.Send(&later.Add{Bin: "sound", Units: 1}))
	must(t, apptest.Upgrade(a, later.New))
	expectSight(t, a, "sound", later.Sight{Count: 1, Migrations: 1})
	for want, m := range map[string]later.OrdersMessage{
		"it is cursed":                    &later.Peek{Bin: later.Cursed},
		"a migration is filling an index": &later.Census{Sizes: []later.Size{later.SizeSmall}},
	} {
		if err := orders.Call(m, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%T got error %v, want %q", m, err, want)
		}
	}
	must(t, apptest.Upgrade(a, depot.New))
	expectSight(t, a, later.Cursed, later.Sight{Count: 1})
}

// forgetful is the later program, less its migration.
type forgetful struct{}

func (forgetful) Bind() glue.Binding {
	binding := later.New().Bind()
	binding.Migrations = nil
	return binding
}

func TestAMigrationCanBeDeletedOnlyOnceItHasEnded(t *testing.T) {
	a := apptest.New(t, depot.New)
	must(t, apptest.On(a, depot.Orders).Send(&depot.Put{Bin: "old", Amount: 1}))
	newForgetful := func() forgetful { return forgetful{} }
	if err := apptest.Upgrade(a, newForgetful); err == nil || !strings.Contains(err.Error(), "no //tandem:migrate method for version 2") {
		t.Errorf("got error %v", err)
	}
	must(t, apptest.Upgrade(a, later.New))
	must(t, apptest.Upgrade(a, newForgetful))
	expectSight(t, a, "old", later.Sight{Count: 1, Migrations: 1})
}
