package fabric

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/client"
)

const (
	minRetryDelay = 10 * time.Millisecond
	maxRetryDelay = time.Second
	reportEvery   = 30 * time.Second
	openTimeout   = 15 * time.Second
)

// outage paces the attempts at something that is failing, and keeps the log short.
type outage struct {
	log  *slog.Logger
	what string

	backoff    pace.Backoff
	reportedAt time.Time
	reported   string
}

// pause waits after a failure. It returns an error if ctx ends.
func (o *outage) pause(ctx context.Context, failure error) error {
	if ctx.Err() == nil {
		o.report(failure)
		if o.backoff.First == 0 {
			o.backoff = pace.Backoff{First: minRetryDelay, Longest: maxRetryDelay, ResetAfter: 2 * maxRetryDelay}
		}
		if o.backoff.Wait(ctx) == nil {
			return nil
		}
	}
	return fmt.Errorf("%w; the last failure was: %w", context.Cause(ctx), failure)
}

func (o *outage) report(failure error) {
	if errors.Is(failure, client.ErrResharded) {
		o.log.Info("starting again, since " + failure.Error())
	} else if since := time.Since(o.reportedAt); since >= reportEvery || since >= maxRetryDelay && failure.Error() != o.reported {
		o.reportedAt, o.reported = time.Now(), failure.Error()
		o.log.Error("cannot "+o.what+", and will keep trying", "error", failure)
	}
}

// repeat calls attempt again after each failure, until ctx ends.
func (o *outage) repeat(ctx context.Context, attempt func(context.Context) error) {
	for ctx.Err() == nil {
		_ = o.pause(ctx, attempt(ctx)) // it fails only when ctx has ended
	}
}

// open tries until it has a Reader or a Writer, or ctx ends.
func open[T any](ctx context.Context, o *outage, try func(context.Context) (T, error)) (T, error) {
	for {
		brief, cancel := context.WithTimeout(ctx, openTimeout)
		opened, err := try(brief)
		cancel()
		if err == nil {
			return opened, nil
		} else if err := o.pause(ctx, err); err != nil {
			return opened, err
		}
	}
}
