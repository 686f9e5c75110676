package receiver

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

const (
	maxWebhooks  = 32
	maxTextBytes = 2048
	maxEvents    = 64
)

//tandem:handler
func (*Receiver) onDefineWebhook(tx *app.Tx, m *fleet.DefineWebhook) (*fleet.Outcome, error) {
	f := fleet.State(tx)
	hook, added := f.Webhooks().GetOrAdd(m.ID)
	if err := cmp.Or(fleet.CheckID(m.ID.String()), checkTarget(m.Target), fleet.Within("the number of webhooks", f.Webhooks().Len(), 0, maxWebhooks)); err != nil {
		return nil, fmt.Errorf("webhook %q: %w", m.ID, err)
	}
	if hook.SetTarget(m.Target); added {
		hook.SetProgress(fleet.Progress{Through: f.LastAlert()})
	}
	return &fleet.Outcome{Existed: !added}, nil
}

// checkTarget quotes no part of the URL, which may hold a secret.
func checkTarget(t fleet.Target) error {
	if address, err := url.Parse(t.URL); err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return errors.New("the url must start with http:// or https://, and name a host")
	}
	return cmp.Or(
		fleet.Within("the url's length", len(t.URL), 0, maxTextBytes), fleet.Within("the secret's length", len(t.Secret), 0, maxTextBytes),
		fleet.Within("the number of events", len(t.Events), 0, maxEvents), fleet.Within("the number of groups", len(t.Groups), 0, fleet.MaxGroupsOfOne),
	)
}

//tandem:handler
func (*Receiver) onRemoveWebhook(tx *app.Tx, m *fleet.RemoveWebhook) (*fleet.Outcome, error) {
	return &fleet.Outcome{Existed: fleet.State(tx).Webhooks().Delete(m.ID)}, nil
}

//tandem:handler
func (*Receiver) onNoteDelivery(tx *app.Tx, m *fleet.NoteDelivery) error {
	f := fleet.State(tx)
	if hook, found := f.Webhooks().Get(m.ID); found {
		progress := hook.Progress()
		progress.Through = min(max(progress.Through, m.Through), f.LastAlert())
		progress.Trouble = m.Trouble[:min(len(m.Trouble), maxTextBytes)]
		hook.SetProgress(progress)
	}
	return nil
}
