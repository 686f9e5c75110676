package dashboard

import (
	"context"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
)

const (
	sweepRate   = 50_000 // things a second
	pageTimeout = 5 * time.Second
)

// sweep reads pages, one at a time, until there are no more. It keeps under
// sweepRate, and rests for at least as long as each page took: so the busier a
// node is, the less it is asked.
func sweep(ctx context.Context, readPage func() (things int, more bool, err error)) error {
	for {
		started := time.Now()
		things, more, err := readPage()
		if err != nil || !more {
			return err
		}
		took := time.Since(started)
		if err := pace.Sleep(ctx, max(took, time.Duration(things)*time.Second/sweepRate-took)); err != nil {
			return err
		}
	}
}

// ask makes one call to a pair, which may take as long as a page.
func ask[Request, Reply any](ctx context.Context, call func(context.Context, Request) (Reply, error), request Request) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	return call(ctx, request)
}
