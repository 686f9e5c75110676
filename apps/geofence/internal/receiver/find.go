package receiver

import (
	"cmp"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

//tandem:query
func (*Receiver) onFindAlerts(tx *app.Tx, m *fleet.FindAlerts) (*fleet.AlertPage, error) {
	f := fleet.State(tx)
	first, last := oldest(f), f.LastAlert()
	page := &fleet.AlertPage{Origin: f.Origin(), Cursor: min(max(m.Cursor, first-1), last)}
	next := func() uint64 { return page.Cursor + 1 }
	if m.NewestFirst {
		page.Cursor = min(cmp.Or(m.Cursor, last+1), last+1)
		next = func() uint64 { return page.Cursor - 1 }
	}
	limit := int(min(cmp.Or(m.Limit, pageAlerts), pageAlerts))
	for looks := 0; next() >= first && next() <= last; looks++ {
		if page.More = looks == pageLooks || len(page.Alerts) == limit; page.More {
			break
		}
		page.Cursor = next()
		if alert, _ := f.History().Get(page.Cursor); matches(m, &alert) {
			page.Alerts = append(page.Alerts, alert)
		}
	}
	return page, nil
}

func matches(m *fleet.FindAlerts, a *fleet.Alert) bool {
	return (m.Vehicle.IsZero() || a.Vehicle == m.Vehicle) && (m.Place.IsZero() || a.Place == m.Place) && wants(m.Events, m.Groups, a) &&
		!a.At.Before(m.Since) && (m.Until.IsZero() || a.At.Before(m.Until))
}

//tandem:query
func (*Receiver) onGetArchive(tx *app.Tx, _ *fleet.GetArchive) (*fleet.ArchiveStatus, error) {
	f := fleet.State(tx)
	status := &fleet.ArchiveStatus{LastAlert: f.LastAlert(), Kept: uint64(f.History().Len()), Retention: f.Retention()}
	for id, hook := range f.Webhooks().All() {
		status.Webhooks = append(status.Webhooks, fleet.WebhookStatus{ID: id, Target: hook.Target(), Progress: hook.Progress()})
	}
	return status, nil
}
