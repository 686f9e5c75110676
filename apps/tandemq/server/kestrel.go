package server

import (
	"context"
	"net"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/kestrel"
)

// kestrelPort has no settings of its own.
type kestrelPort struct{}

func (*kestrelPort) addFlags(*pflag.FlagSet) {}

func (*kestrelPort) check() error { return nil }

func (*kestrelPort) serve(ctx context.Context, listener net.Listener, term frontend.Term) error {
	kestrel.Serve(ctx, listener, term)
	return nil
}
