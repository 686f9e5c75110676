package webhook

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
	"github.com/tandem-platform/tandem/internal/pace"
)

const (
	firstRetry  = 250 * time.Millisecond
	lastRetry   = time.Minute
	noteTimeout = 3 * time.Second
	stopGrace   = 3 * time.Second
	pageAlerts  = 100
)

// round delivers one webhook's alerts until none is waiting.
type round struct {
	courier *Courier
	hook    fleet.WebhookStatus
	signer  *signer
	stop    context.CancelFunc
	over    atomic.Bool
}

func (r *round) serves(hook fleet.WebhookStatus) bool {
	now, then := hook.Target, r.hook.Target
	return hook.ID == r.hook.ID && now.URL == then.URL && now.Secret == then.Secret && slices.Equal(now.Events, then.Events) && slices.Equal(now.Groups, then.Groups)
}

func (r *round) run(ctx context.Context) {
	backoff := pace.Backoff{First: firstRetry, Longest: lastRetry}
	for more := true; more; {
		before := r.hook.Progress.Through
		var err error
		if more, err = r.deliverPage(ctx); r.hook.Progress.Through != before {
			backoff.Reset()
		}
		if err != nil && ctx.Err() == nil {
			r.complain(ctx, err)
			more = backoff.Wait(ctx) == nil
		}
	}
}

func (r *round) deliverPage(ctx context.Context) (more bool, err error) {
	page, err := r.courier.archive.FindAlerts(ctx, &fleet.FindAlerts{Cursor: r.hook.Progress.Through, Limit: pageAlerts, Events: r.hook.Target.Events, Groups: r.hook.Target.Groups})
	if err != nil {
		return false, err
	}
	for _, alert := range page.Alerts {
		if err := r.deliver(ctx, report.Of(&alert, page.Origin)); err != nil {
			return false, err
		}
	}
	return page.More, r.note(ctx, page.Cursor, "")
}

// deliver lets a request that is under way when ctx ends go on a little, so that a planned stop repeats nothing.
func (r *round) deliver(ctx context.Context, alert report.Alert) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	posting, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, abandon) })()
	if err := post(posting, r.courier.client, r.signer, r.hook.Target, alert); err != nil {
		return err
	}
	return r.note(ctx, alert.Number, "")
}

func (r *round) complain(ctx context.Context, trouble error) {
	if r.hook.Progress.Trouble == "" {
		r.courier.log.Warn("a webhook has not taken an alert, and will be offered it until it does", "webhook", r.hook.ID, "error", trouble)
	}
	_ = r.note(ctx, r.hook.Progress.Through, trouble.Error()) // the next failure notes it again
}

// note outlasts the round, since an alert that was taken and not noted would be sent again.
func (r *round) note(ctx context.Context, through uint64, trouble string) error {
	if through == r.hook.Progress.Through && trouble == r.hook.Progress.Trouble {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noteTimeout)
	defer cancel()
	err := r.courier.archive.NoteDelivery(ctx, &fleet.NoteDelivery{ID: r.hook.ID, Through: through, Trouble: trouble})
	if r.hook.Progress.Through = through; err == nil {
		r.hook.Progress.Trouble = trouble
	}
	return err
}
