package devices

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/realtime"
	"github.com/tandem-platform/tandem/internal/pace"
)

const feedTimeout = 30 * time.Second

// Feed is a GTFS-realtime feed of vehicle positions.
type Feed struct {
	URL    *url.URL
	Header http.Header
	Every  time.Duration
}

// String leaves out the parts of the URL where keys go.
func (f *Feed) String() string { return f.URL.Scheme + "://" + f.URL.Host + f.URL.EscapedPath() }

// Poll takes a feed's fixes until ctx ends.
func Poll(ctx context.Context, feed *Feed, config Config) {
	p := poller{server: newServer(config), feed: feed}
	var trouble error
	for {
		next := time.Now().Add(feed.Every)
		err := p.poll(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && (trouble == nil || err.Error() != trouble.Error()):
			p.Log.Warn("cannot read the feed; trying again", "feed", feed, "error", err)
		case err == nil && trouble != nil:
			p.Log.Info("the feed can be read again", "feed", feed)
		}
		trouble = err
		if pace.Sleep(ctx, time.Until(next)) != nil {
			return
		}
	}
}

type poller struct {
	*server
	feed *Feed
	last map[fleet.VehicleID]fleet.Fix // as the last snapshot had them
}

// poll delivers what has changed, since each snapshot repeats every vehicle's latest fix.
func (p *poller) poll(ctx context.Context) error {
	body, err := p.fetch(ctx)
	if err != nil {
		return err
	}
	fixes, skipped, err := realtime.Fixes(body)
	if err != nil {
		return err
	}
	if len(skipped) > 0 {
		p.complain("passed over some of the feed's vehicles", "count", len(skipped), "first", skipped[0])
	}
	latest, changed := map[fleet.VehicleID]fleet.Fix{}, map[fleet.VehicleID][]fleet.Fix{}
	for _, fix := range fixes {
		if before := p.last[fix.Vehicle]; !before.At.Equal(fix.At) || before.Position != fix.Position {
			changed[fix.Vehicle] = append(changed[fix.Vehicle], fix)
		}
		latest[fix.Vehicle] = fix
	}
	p.last = latest
	return p.insistOnAll(ctx, changed)
}

func (p *poller) fetch(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, feedTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.feed.URL.String(), nil)
	if err != nil {
		return nil, errors.Unwrap(err) // which does not quote the URL
	}
	request.Header = p.feed.Header
	response, err := (&http.Client{CheckRedirect: p.checkRedirect}).Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %s", response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, realtime.MaxBytes+1))
}

// checkRedirect keeps the feed's key from going to another host.
func (p *poller) checkRedirect(next *http.Request, earlier []*http.Request) error {
	const maxRedirects = 5
	if len(earlier) > maxRedirects {
		return errors.New("it redirects too often")
	}
	next.Header.Del("Referer")
	if next.URL.Host != p.feed.URL.Host || next.URL.Scheme != p.feed.URL.Scheme {
		next.Header = http.Header{}
	}
	return nil
}
