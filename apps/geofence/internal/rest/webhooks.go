package rest

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

const mask = "xxxxx"

type webhooks struct{ *service }

func webhookOf(hook *fleet.WebhookStatus, lastAlert uint64) *api.Webhook {
	shown := &api.Webhook{
		ID: hook.ID.String(), URL: masked(hook.Target.URL), Events: []string{}, Groups: namesOf(hook.Target.Groups), Signed: hook.Target.Secret != "",
		Waiting: lastAlert - hook.Progress.Through, Missed: hook.Progress.Missed, Trouble: hook.Progress.Trouble,
	}
	for _, event := range hook.Target.Events {
		shown.Events = append(shown.Events, event.String())
	}
	return shown
}

// masked hides the parts of a URL where credentials go.
func masked(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return mask
	}
	if u.User != nil {
		u.User = url.User(mask)
	}
	if u.RawQuery != "" {
		u.RawQuery = mask
	}
	return u.String()
}

func (webhooks) idOf(hook *api.Webhook) string { return hook.ID }

func (s webhooks) list(ctx context.Context, cursor string, limit int) (found []*api.Webhook, next string, err error) {
	from, err := parsePlaceCursor(cursor)
	if err != nil {
		return nil, "", err
	}
	archive, err := s.archive(ctx)
	if err != nil {
		return nil, "", err
	}
	for _, hook := range archive.Webhooks {
		if len(found) == limit {
			return found, placeCursor(hook.ID), nil
		} else if hook.ID.Compare(from) >= 0 {
			found = append(found, webhookOf(&hook, archive.LastAlert))
		}
	}
	return found, "", nil
}

func (s webhooks) get(ctx context.Context, id string) (*api.Webhook, error) {
	hook, lastAlert, err := s.status(ctx, id)
	if err != nil || hook.ID.IsZero() {
		return nil, err
	}
	return webhookOf(&hook, lastAlert), nil
}

// status returns the zero value if there is no such webhook.
func (s webhooks) status(ctx context.Context, id string) (_ fleet.WebhookStatus, lastAlert uint64, err error) {
	key, err := fleet.ParsePlaceID(id)
	if err != nil {
		return fleet.WebhookStatus{}, 0, invalidField("id", err)
	}
	archive, err := s.archive(ctx)
	if err != nil {
		return fleet.WebhookStatus{}, 0, err
	}
	for _, hook := range archive.Webhooks {
		if hook.ID == key {
			return hook, archive.LastAlert, nil
		}
	}
	return fleet.WebhookStatus{}, 0, nil
}

// put keeps the secret, and what was masked, unless they are given: an answer, which has neither, can be put back.
func (s webhooks) put(ctx context.Context, id string, given *api.Webhook) error {
	old, _, err := s.status(ctx, id)
	if err != nil {
		return err
	}
	target := fleet.Target{URL: given.URL, Secret: or(given.Secret, old.Target.Secret)}
	if given.URL == masked(old.Target.URL) {
		target.URL = old.Target.URL
	} else if strings.Contains(given.URL, "//"+mask+"@") || strings.HasSuffix(given.URL, "?"+mask) {
		return invalidField("url", errors.New("a part of it is masked; give all of it"))
	}
	if target.Events, err = parseEvents(strings.Join(given.Events, ",")); err != nil {
		return invalidField("events", err)
	}
	if target.Groups, err = fleet.ParseGroups(or(given.Groups, nil)); err != nil {
		return invalidField("groups", err)
	}
	if err := groups(s).check(ctx, fleet.GroupNames(target.Groups)); err != nil {
		return err
	}
	_, err = ask(ctx, s.system.Receiver.DefineWebhook, &fleet.DefineWebhook{ID: fleet.MustPlaceID(id), Target: target})
	return inDoubt(err)
}

func (s webhooks) patch(ctx context.Context, old, given *api.Webhook) error {
	given.URL = cmp.Or(given.URL, old.URL)
	given.Groups = cmp.Or(given.Groups, old.Groups)
	if given.Events == nil {
		given.Events = old.Events
	}
	return s.put(ctx, old.ID, given)
}

func (s webhooks) remove(ctx context.Context, id string) error {
	_, err := ask(ctx, s.system.Receiver.RemoveWebhook, &fleet.RemoveWebhook{ID: fleet.MustPlaceID(id)}) // get has taken the id
	return inDoubt(err)
}
