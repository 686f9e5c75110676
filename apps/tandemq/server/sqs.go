package server

import (
	"context"
	"fmt"
	"net"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/sigv4"
)

type sqsPort struct {
	keysFile string
	keys     *sigv4.Keys
}

func (p *sqsPort) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&p.keysFile, "sqs-keys", "", "`FILE` of access keys, with one of which each SQS request must be signed")
}

func (p *sqsPort) check() (err error) {
	if p.keysFile != "" {
		if p.keys, err = sigv4.Load(p.keysFile); err != nil {
			return fmt.Errorf("--sqs-keys: %w", err)
		}
	}
	return nil
}

func (p *sqsPort) serve(ctx context.Context, listener net.Listener, term frontend.Term) error {
	return sqs.Serve(ctx, listener, term, p.keys)
}
