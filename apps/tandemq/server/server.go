// Package server runs one node of tandemq: see docs/tandemq.md.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/proxy"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/sigv4"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/app"
)

// Run is "tandemq serve". It runs until ctx ends, and writes its log to stderr.
func Run(ctx context.Context, args []string, stderr io.Writer) error {
	s := &server{signpost: &signpost{self: uuid.New()}, stderr: stderr}
	return app.Run(ctx, func() app.Handlers { return app.Join(new(queue.Handlers), s.signpost.handlers(), newMetrics()) }, args, stderr, s)
}

// server is the extension that serves the ports.
type server struct {
	ports    []*port
	signpost *signpost
	flags    *pflag.FlagSet
	stderr   io.Writer

	reserveMiB, keepMiB uint32
	keepAge             time.Duration
	keysFile            string
	keys                *sigv4.Keys // nil if SQS requests need no signature
}

func (s *server) Check(*model.Schema) error {
	if err := s.checkNodeFlags(); err != nil {
		return err
	}
	if !slices.ContainsFunc(s.ports, func(p *port) bool { return p.address != "" }) {
		for _, p := range s.ports {
			p.address = p.usual
		}
	}
	s.ports = slices.DeleteFunc(s.ports, func(p *port) bool { return p.address == "" })
	for _, p := range s.ports {
		if err := s.checkPort(p.name); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) Run(ctx context.Context, self app.Self) error {
	var proxies sync.WaitGroup
	defer proxies.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var details []any
	for _, p := range s.ports {
		listener, err := self.Security.Bind(ctx, p.address)
		if err != nil {
			return fmt.Errorf("--%s: %w", p.name, err)
		}
		p.proxy, details = proxy.New(listener, frontend.MaxConnections), append(details, p.name, listener.Addr())
		proxies.Go(func() { p.proxy.Run(ctx, self.Options.Logger) })
	}
	self.Options.Logger.Info("listening", details...)
	s.signpost.direct(s.ports, self.Addresses)
	return self.WhileLeading(ctx, func(ctx context.Context, epoch uint64) error {
		if err := s.lead(ctx, self, self.Term(epoch)); !errors.Is(err, app.ErrTermOver) {
			return err
		}
		return nil
	})
}

func (s *server) lead(ctx context.Context, self app.Self, term app.Term) error {
	store, err := queue.Open(term, s.newGuard(self.Dir).Check)
	if err == nil {
		err = s.signpost.announce(term)
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	failures := make([]error, len(s.ports))
	var serving sync.WaitGroup
	for i, p := range s.ports {
		serving.Go(func() {
			defer cancel()
			failures[i] = p.serve(ctx, self.Security.Encrypt(p.proxy.Open()), frontend.Term{Store: store, Security: self.Security, Log: self.Options.Logger})
		})
	}
	serving.Wait()
	return errors.Join(failures...)
}
