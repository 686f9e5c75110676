package server

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/kestrel"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/monitor"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/proxy"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/sigv4"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/streams"
)

// port is a protocol's flag, its front end, and its proxy.
type port struct {
	name, usual string
	// serve returns once ctx has ended, and it has closed the listener and its connections.
	serve func(ctx context.Context, listener net.Listener, term frontend.Term) error

	address string
	proxy   *proxy.Proxy
}

func (s *server) addPortFlags(flags *pflag.FlagSet) {
	add := func(p *port, help string) {
		flags.StringVar(&p.address, p.name, "", fmt.Sprintf("`ADDR` for %s (%s if no protocol is given one)", help, p.usual))
		s.ports = append(s.ports, p)
	}
	add(&port{name: "http", usual: ":8080", serve: s.serveHTTP}, "streams, monitoring and the web page")
	flags.DurationVar(&s.keepAge, "keep-age", 0, "how long a new stream keeps a message (default: for ever)")
	flags.Uint32Var(&s.keepMiB, "keep-mib", 0, "how many `MiB` a new stream keeps (default: no limit)")
	add(&port{name: "kestrel", usual: ":22133", serve: serveKestrel}, "Kestrel's memcache protocol")
	add(&port{name: "sqs", usual: ":9324", serve: s.serveSQS}, "SQS")
	flags.StringVar(&s.keysFile, "sqs-keys", "", "`FILE` of access keys, with one of which each SQS request must be signed")
}

// checkPort looks at the settings of a port that is to be opened.
func (s *server) checkPort(name string) (err error) {
	if name == "http" && (s.keepAge < 0 || s.keepAge > queue.MaxDuration) {
		return errors.New("--keep-age must be from 0 to 100 years")
	}
	if name == "sqs" && s.keysFile != "" {
		if s.keys, err = sigv4.Load(s.keysFile); err != nil {
			return fmt.Errorf("--sqs-keys: %w", err)
		}
	}
	return nil
}

func (s *server) serveHTTP(ctx context.Context, listener net.Listener, term frontend.Term) error {
	api := &frontend.API{Term: term}
	streams.AddRoutes(api, queue.Settings{KeepAge: s.keepAge, KeepBytes: int64(s.keepMiB) << 20, KeepConsumed: true})
	monitor.AddRoutes(api)
	return frontend.ServeHTTP(ctx, listener, api)
}

func serveKestrel(ctx context.Context, listener net.Listener, term frontend.Term) error {
	kestrel.Serve(ctx, listener, term)
	return nil
}

func (s *server) serveSQS(ctx context.Context, listener net.Listener, term frontend.Term) error {
	return sqs.Serve(ctx, listener, term, s.keys)
}
