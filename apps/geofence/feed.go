package main

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/devices"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// feedFlags give a gateway a GTFS-realtime feed to poll.
type feedFlags struct {
	url, header string
	every       time.Duration
}

func (f *feedFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.url, "gtfs-realtime", "", "poll the GTFS-realtime feed of vehicle positions at `URL`")
	flags.DurationVar(&f.every, "gtfs-every", 15*time.Second, "how often to poll that feed")
	flags.StringVar(&f.header, "gtfs-header", "", "a header for that feed's key, as `NAME: VALUE`; give it in the environment, where other users cannot see it")
}

func (f *feedFlags) parse() (*devices.Feed, error) {
	address, err := url.Parse(f.url)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, errors.New("--gtfs-realtime must start with http:// or https://, and name a host")
	}
	feed := &devices.Feed{URL: address, Header: http.Header{}, Every: f.every}
	if name, value, found := strings.Cut(f.header, ":"); found {
		feed.Header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
	} else if f.header != "" {
		return nil, errors.New("--gtfs-header must be NAME: VALUE")
	}
	return feed, fleet.Within("--gtfs-every", f.every, 100*time.Millisecond, time.Hour)
}
