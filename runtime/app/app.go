// Package app runs a Tandem app.
//
// An app is a model file and a type whose methods handle the model's messages:
//
//	//tandem:handler
//	func (c *Counter) OnAdd(tx *app.Tx, m *Add) error
//
// "tandem gen" writes the model's types, and the method that makes the type a
// Handlers. Main does the rest.
//
// Handlers run one at a time. What one changes and sends takes effect
// together, once, and survives the loss of a node; if it returns an error or
// panics, none of it does, and its message becomes a dead letter. Only the
// state in the model is kept so: see docs/handlers.md.
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/host"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/runtime/internal/web"
)

// Tx is the transaction of one handler: the way to the state and the channels.
// It is valid until the handler returns.
type Tx glue.Tx

// Now returns when the message was taken, in UTC. It never goes back, even
// across a failover or a change of the system's clock.
func (tx *Tx) Now() time.Time { return txn.Now((*txn.Tx)(tx)) }

// Handlers is a type with //tandem:handler methods, once "tandem gen" has run.
type Handlers interface{ Bind() glue.Binding }

// Main runs one node of an app with the process's arguments, until it gets
// SIGINT or SIGTERM. If that fails, it exits the process.
//
// newHandlers is called whenever the node builds its state afresh, which may
// happen more than once.
func Main[H Handlers](newHandlers func() H) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	if err := Run(ctx, newHandlers, os.Args[1:], os.Stderr); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
		os.Exit(1)
	}
}

// Run is Main for a program that does other things too. It runs until ctx
// ends, and writes its log to stderr.
func Run[H Handlers](ctx context.Context, newHandlers func() H, args []string, stderr io.Writer) error {
	settings, err := parseFlags(args, stderr)
	if errors.Is(err, pflag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	config, err := settings.config(func() glue.Binding { return newHandlers().Bind() }, stderr)
	if err != nil {
		return err
	}
	return serve(ctx, settings, config)
}

func serve(ctx context.Context, s settings, config host.Config) (err error) {
	if config.Listener, err = web.Listen(ctx, s.listen); err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer config.Listener.Close()
	details := []any{"data", s.data, "listen", config.Listener.Addr()}
	adminListener, err := s.listenForAdmin(ctx)
	if err != nil {
		return err
	} else if adminListener != nil {
		defer adminListener.Close()
		details = append(details, "admin", adminListener.Addr())
	}
	if s.peer != "" {
		details = append(details, "peer", s.peer, "witness", s.witness)
	}
	h, err := host.New(config)
	if err != nil {
		return err
	}
	config.Log.Info("starting", details...)

	var serving sync.WaitGroup
	defer serving.Wait()
	adminCtx, stopAdmin := context.WithCancel(context.WithoutCancel(ctx))
	defer stopAdmin()
	if adminListener != nil {
		serving.Go(func() {
			if err := web.Serve(adminCtx, adminListener, h.Admin()); err != nil {
				config.Log.Error("the admin endpoint has failed", "error", err)
			}
		})
	}
	if err := h.Run(ctx); err != nil {
		return err
	}
	config.Log.Info("stopped")
	return nil
}
