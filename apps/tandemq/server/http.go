package server

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/monitor"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/streams"
)

type httpPort struct {
	keepAge time.Duration
	keepMiB uint32
}

func (p *httpPort) addFlags(flags *pflag.FlagSet) {
	flags.DurationVar(&p.keepAge, "keep-age", 0, "how long a new stream keeps a message (default: for ever)")
	flags.Uint32Var(&p.keepMiB, "keep-mib", 0, "how many `MiB` a new stream keeps (default: no limit)")
}

func (p *httpPort) check() error {
	if p.keepAge < 0 || p.keepAge > queue.MaxDuration {
		return errors.New("--keep-age must be from 0 to 100 years")
	}
	return nil
}

func (p *httpPort) serve(ctx context.Context, listener net.Listener, term frontend.Term) error {
	api := &frontend.API{Term: term}
	streams.AddRoutes(api, queue.Settings{KeepAge: p.keepAge, KeepBytes: int64(p.keepMiB) << 20, KeepConsumed: true})
	monitor.AddRoutes(api)
	return frontend.ServeHTTP(ctx, listener, api)
}
