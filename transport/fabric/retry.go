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

	// The time for opening doubles whenever it runs out, since a log's reader fetches records to check them.
	minOpenTimeout = 15 * time.Second
	maxOpenTimeout = 16 * time.Minute
)

// outage paces the attempts at something that is failing, and keeps the log short.
type outage struct {
	log  *slog.Logger
	what string

	overtime   time.Duration // what opening is allowed beyond minOpenTimeout
	backoff    pace.Backoff
	reportedAt time.Time
	reported   string
}

func (o *outage) openTimeout() time.Duration { return minOpenTimeout + o.overtime }

func (o *outage) noteOpening(timedOut bool) {
	if timedOut {
		o.overtime = min(2*o.openTimeout(), maxOpenTimeout) - minOpenTimeout
	} else {
		o.overtime = 0
	}
}

// needsOperator reports whether trying again cannot help until somebody has acted.
func needsOperator(err error) bool {
	return errors.Is(err, ErrDenied) || errors.Is(err, ErrUncertain)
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
		outlook := ", and will keep trying"
		if needsOperator(failure) {
			outlook = " until an operator acts"
		}
		o.log.Error("cannot "+o.what+outlook, "error", failure)
	}
}

// repeat calls attempt again after each failure, until ctx ends.
func (o *outage) repeat(ctx context.Context, attempt func(context.Context) error) {
	for ctx.Err() == nil {
		_ = o.pause(ctx, attempt(ctx)) // it fails only when ctx has ended
	}
}

// open tries until it has a Reader or a Writer, ctx ends, or only an operator can help.
func open[T any](ctx context.Context, o *outage, try func(context.Context) (T, error)) (T, error) {
	for {
		brief, cancel := context.WithTimeout(ctx, o.openTimeout())
		opened, err := try(brief)
		o.noteOpening(err != nil && brief.Err() != nil)
		cancel()
		if err == nil || needsOperator(err) {
			return opened, err
		} else if err := o.pause(ctx, err); err != nil {
			return opened, err
		}
	}
}
