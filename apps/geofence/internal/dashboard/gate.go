package dashboard

import (
	"context"
	"errors"
	"net/http"
	"time"
)

const (
	maxAdmitted = 64
	gateTimeout = 8 * time.Second // under the server's own
)

var errBusy = errors.New("the map has too many viewers just now")

// gate bounds what viewers cost: the replies in memory, and the time spent
// making them, which is half of one core at most.
type gate struct{ admitted, turn chan struct{} }

func newGate() gate { return gate{make(chan struct{}, maxAdmitted), make(chan struct{}, 1)} }

// admit refuses a request at once if too many are under way.
func (g gate) admit(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case g.admitted <- struct{}{}:
			defer func() { <-g.admitted }()
		default:
			refuse(w, http.StatusServiceUnavailable, errBusy)
			return
		}
		ctx, cancel := context.WithTimeoutCause(r.Context(), gateTimeout, errors.New("the map is still being read"))
		defer cancel()
		next(w, r.WithContext(ctx))
	}
}

// inTurn runs one piece of work at a time, and leaves as long again before the next.
func (g gate) inTurn(ctx context.Context, work func() error) error {
	select {
	case g.turn <- struct{}{}:
	case <-ctx.Done():
		return errBusy
	}
	started := time.Now()
	defer func() { time.AfterFunc(time.Since(started), func() { <-g.turn }) }()
	return work()
}
