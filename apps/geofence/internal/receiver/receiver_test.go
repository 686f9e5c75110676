package receiver_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/receiver"
	"github.com/tandem-platform/tandem/apps/geofence/internal/webhook"
	"github.com/tandem-platform/tandem/runtime/apptest"
)

type archive struct {
	*apptest.App
	t      *testing.T
	raised int64
}

func newArchive(t *testing.T) *archive {
	return &archive{App: apptest.New(t, func() *receiver.Receiver { return receiver.New(webhook.New()) }), t: t}
}

func (a *archive) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

// raise makes alert N at second N, for vehicle N%3, and an exit if N is even.
func (a *archive) raise(count int) {
	for range count {
		a.raised++
		alert := fleet.Alert{Vehicle: fleet.MustVehicleID(fmt.Sprint(a.raised % 3)), At: time.Unix(a.raised, 0), Event: fleet.EventExited - fleet.Event(a.raised%2)}
		a.must(apptest.On(a.App, fleet.Alerts).Send(&fleet.Raise{Alert: alert}))
	}
}

func (a *archive) tell(m fleet.ArchiveMessage) { a.must(apptest.On(a.App, fleet.Archive).Send(m)) }

// find returns the numbers on each page.
func (a *archive) find(search fleet.FindAlerts) string {
	var pages [][]uint64
	for page := (fleet.AlertPage{More: true}); page.More; search.Cursor = page.Cursor {
		a.must(apptest.On(a.App, fleet.Archive).Call(&search, &page))
		var numbers []uint64
		for _, alert := range page.Alerts {
			numbers = append(numbers, alert.Number)
		}
		pages = append(pages, numbers)
	}
	return fmt.Sprint(pages)
}

func (a *archive) status() (status fleet.ArchiveStatus) {
	a.must(apptest.On(a.App, fleet.Archive).Call(&fleet.GetArchive{}, &status))
	return status
}

func TestFind(t *testing.T) {
	a := newArchive(t)
	if got := a.find(fleet.FindAlerts{NewestFirst: true}) + a.find(fleet.FindAlerts{}); got != "[[]][[]]" {
		t.Errorf("an empty history has %s", got)
	}
	a.tell(&fleet.DefineRetention{Retention: fleet.Retention{Alerts: 6, Age: time.Hour}})
	a.raise(8)
	a.Failover()
	for _, c := range []struct {
		search fleet.FindAlerts
		want   string
	}{
		{fleet.FindAlerts{Limit: 4}, "[[3 4 5 6] [7 8]]"},
		{fleet.FindAlerts{Limit: 3, NewestFirst: true}, "[[8 7 6] [5 4 3]]"},
		{fleet.FindAlerts{Cursor: 6}, "[[7 8]]"},
		{fleet.FindAlerts{Cursor: 1<<64 - 1}, "[[]]"},
		{fleet.FindAlerts{Cursor: 2, NewestFirst: true}, "[[]]"},
		{fleet.FindAlerts{Vehicle: fleet.MustVehicleID("1")}, "[[4 7]]"},
		{fleet.FindAlerts{Events: []fleet.Event{fleet.EventExited}, Since: time.Unix(4, 0), Until: time.Unix(8, 0)}, "[[4 6]]"},
		{fleet.FindAlerts{Place: fleet.MustPlaceID("elsewhere")}, "[[]]"},
	} {
		if got := a.find(c.search); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.search, got, c.want)
		}
	}
}

func TestALongSearchIsInParts(t *testing.T) {
	a := newArchive(t)
	a.raise(25_000)
	if got := a.find(fleet.FindAlerts{Since: time.Unix(25_000, 0)}); got != "[[] [] [25000]]" {
		t.Errorf("got %s", got)
	}
	a.tell(&fleet.DefineRetention{Retention: fleet.Retention{Alerts: 2, Age: time.Hour}})
	if a.Advance(time.Second); a.find(fleet.FindAlerts{}) != "[[24999 25000]]" {
		t.Errorf("it keeps %d", a.status().Kept)
	}
}

func TestAlertsWaitForAWebhookUntilTheHistoryIsFull(t *testing.T) {
	a, hook := newArchive(t), fleet.MustPlaceID("hook")
	a.tell(&fleet.DefineRetention{Retention: fleet.Retention{Alerts: 5, Age: time.Hour}})
	a.raise(1)
	a.tell(&fleet.DefineWebhook{ID: hook, Target: fleet.Target{URL: "http://localhost/", Events: []fleet.Event{fleet.EventExited}}})
	a.raise(3)
	a.tell(&fleet.NoteDelivery{ID: hook, Through: 2})
	a.tell(&fleet.NoteDelivery{ID: hook, Through: 1}) // from a courier that was late
	if a.Advance(2 * time.Hour); a.find(fleet.FindAlerts{}) != "[[3 4]]" {
		t.Errorf("it keeps %s", a.find(fleet.FindAlerts{}))
	}
	if a.raise(7); a.status().Webhooks[0].Progress != (fleet.Progress{Through: 6, Missed: 2}) {
		t.Errorf("got %+v", a.status())
	}
	a.tell(&fleet.RemoveWebhook{ID: hook})
	if a.Advance(2 * time.Hour); a.status().Kept != 0 {
		t.Errorf("got %+v", a.status())
	}
}
