package devices

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testkit"
)

func TestAFeedsChangesAreDeliveredOnceAndItsKeyStaysPrivate(t *testing.T) {
	var polls atomic.Int64
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "" || r.Referer() != "" {
			t.Errorf("another host was sent %v", r.Header)
		}
		fmt.Fprintf(w, `{"header":{},"entity":[{"id":"bus","vehicle":{"timestamp":%d,"position":{"latitude":1,"longitude":2}}}]}`, 1_700_000_000+polls.Load()/4)
	}))
	defer mirror.Close()
	agency := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if polls.Add(1) == 2 || r.Header.Get("X-Key") != "hush" {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			http.Redirect(w, r, mirror.URL, http.StatusFound)
		}
	}))
	defer agency.Close()
	address, err := url.Parse(agency.URL + "/feed?key=hush")
	testkit.Must(t, err)

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var log launchtest.Log
	var seconds []int64
	Poll(ctx, &Feed{URL: address, Header: http.Header{"X-Key": {"hush"}}, Every: time.Millisecond}, Config{
		Log: slog.New(slog.NewTextHandler(&log, nil)), Timed: func(time.Duration) {},
		Deliver: func(_ context.Context, fix *fleet.Fix) error {
			seconds = append(seconds, fix.At.Unix()%100)
			if len(seconds) == 3 {
				stop()
			}
			return nil
		},
	})
	if fmt.Sprint(seconds) != "[0 1 2]" || !strings.Contains(log.String(), "503") || strings.Contains(log.String(), "hush") {
		t.Errorf("got fixes at %v, and the log:\n%s", seconds, log.String())
	}
}
