package devices

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// Spool keeps fixes on the gateway's disk, on their way to the processor.
type Spool interface {
	Send(context.Context, fleet.FixesMessage) error
	// Sync returns once all that has been sent is fsynced.
	Sync(context.Context) error
}

var errSlowDisk = errors.New("the gateway's disk has not answered; send it again")

// spool returns once fixes are fsynced.
func (s *server) spool(ctx context.Context, fixes []fleet.Fix) (status int, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, errSlowDisk)
	defer cancel()
	now := time.Now()
	for i, fix := range fixes {
		if fix.At.IsZero() {
			fix.At = now.Add(time.Duration(i)) // one that is no newer than the last would be stale
			fix.Stamped = true
		}
		err = s.Spool.Send(ctx, &fix)
		if err != nil {
			return http.StatusServiceUnavailable, err
		}
	}
	return http.StatusServiceUnavailable, s.Spool.Sync(ctx)
}
