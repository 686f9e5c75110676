// Package receiver is the alert receiver: it keeps the history of alerts, and
// how far through it each webhook has come.
package receiver

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

const (
	maxKept = 10_000_000

	// These keep one handler short.
	pageAlerts    = 1000
	pageLooks     = 10_000
	expiredAtOnce = 5000
)

// Listener is told, on the node's goroutine, of what gives webhooks work. It must not block.
type Listener interface {
	RoleChanged(app.Role)
	StateChanged()
}

// Receiver is the app's handlers.
type Receiver struct{ listener Listener }

// New returns the handlers.
func New(listener Listener) *Receiver { return &Receiver{listener} }

//tandem:role
func (r *Receiver) role(role app.Role) { r.listener.RoleChanged(role) }

//tandem:derive
func (r *Receiver) noticeAlert(fleet.FleetView, bool) { r.listener.StateChanged() }

//tandem:derive
func (r *Receiver) noticeWebhook(fleet.WebhookView, bool) { r.listener.StateChanged() }

//tandem:start
func (*Receiver) start(tx *app.Tx) error {
	f := fleet.State(tx)
	f.SetOrigin(strings.ToLower(rand.Text()[:10]))
	f.SetRetention(fleet.Retention{Alerts: 250_000, Age: 90 * 24 * time.Hour})
	fleet.Timer(tx, &fleet.ExpireAlerts{}).After(time.Minute)
	return nil
}

// oldest returns the number of the first alert that is kept, or of the next to come.
func oldest(f fleet.Fleet) uint64 { return f.LastAlert() + 1 - uint64(f.History().Len()) }

// onRaise numbers alerts afresh, so that the history has no gap whatever becomes of the processor's data.
//
//tandem:handler
func (*Receiver) onRaise(tx *app.Tx, m *fleet.Raise) error {
	f := fleet.State(tx)
	if uint64(f.History().Len()) >= f.Retention().Alerts {
		dropOldest(f)
	}
	m.Alert.Number, m.Alert.ReceivedAt = f.LastAlert()+1, tx.Now()
	f.SetLastAlert(m.Alert.Number)
	f.History().Put(m.Alert.Number, m.Alert)
	return nil
}

func dropOldest(f fleet.Fleet) {
	number := oldest(f)
	alert, _ := f.History().Get(number)
	for _, hook := range f.Webhooks().All() {
		if progress := hook.Progress(); progress.Through < number {
			progress.Through = number
			if target := hook.Target(); wants(target.Events, target.Groups, &alert) {
				progress.Missed++
			}
			hook.SetProgress(progress)
		}
	}
	f.History().Delete(number)
}

// wants reports whether an alert has one of some events, and a vehicle in one of some groups. An empty list stands for all.
func wants(events []fleet.Event, groups []fleet.GroupID, alert *fleet.Alert) bool {
	isWanted := func(group fleet.GroupID) bool { return slices.Contains(groups, group) }
	return (len(events) == 0 || slices.Contains(events, alert.Event)) && (len(groups) == 0 || slices.ContainsFunc(alert.Groups, isWanted))
}

//tandem:handler
func (*Receiver) onDefineRetention(tx *app.Tx, m *fleet.DefineRetention) error {
	fleet.State(tx).SetRetention(m.Retention)
	fleet.Timer(tx, &fleet.ExpireAlerts{}).After(0)
	return cmp.Or(fleet.Within("alerts", m.Retention.Alerts, 1, maxKept), fleet.Within("age", m.Retention.Age, time.Minute, fleet.MaxDuration))
}

//tandem:handler
func (*Receiver) onExpireAlerts(tx *app.Tx, m *fleet.ExpireAlerts) error {
	f := fleet.State(tx)
	retention, taken := f.Retention(), f.LastAlert()
	for _, hook := range f.Webhooks().All() {
		taken = min(taken, hook.Progress().Through)
	}
	for range expiredAtOnce {
		alert, found := f.History().Get(oldest(f))
		aged := found && alert.Number <= taken && tx.Now().Sub(alert.ReceivedAt) >= retention.Age
		if !aged && uint64(f.History().Len()) <= retention.Alerts {
			fleet.Timer(tx, m).After(time.Minute)
			return nil
		}
		dropOldest(f)
	}
	fleet.Timer(tx, m).After(10 * time.Millisecond)
	return nil
}
