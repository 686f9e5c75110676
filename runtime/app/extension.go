package app

import (
	"context"
	"sync"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/host"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

// Extension is work that runs in a node's process, beside the handlers, and that may have flags of its
// own. A bridge to a message broker is an example. An app passes its extensions to [Main], and so links
// only the extensions that it uses.
type Extension interface {
	// AddFlags declares the extension's flags, which can also be set in the environment and in
	// the --config file. The set already has the node's flags, so AddFlags may change their
	// defaults. If the extension declares --http, the node does not serve its own HTTP port.
	AddFlags(flags *pflag.FlagSet)

	// Check returns an error if the flags are wrong. It runs before the node touches its data
	// folder, and may set those of the node's flags that follow from the extension's.
	Check(schema *model.Schema) error

	// Run does the extension's work on its own goroutine, and so may block. It reaches the
	// state as an ordinary client. It must return when ctx ends; an earlier error stops the node.
	Run(ctx context.Context, self Self) error
}

// Companion is a function that runs as an [Extension] with no flags. Use one for work that a handler
// may not do because it blocks, such as calling another system.
type Companion func(ctx context.Context, self Self) error

// AddFlags declares no flags.
func (Companion) AddFlags(*pflag.FlagSet) {}

// Check accepts any model.
func (Companion) Check(*model.Schema) error { return nil }

// Run calls the function.
func (c Companion) Run(ctx context.Context, self Self) error { return c(ctx, self) }

// Self describes the node in which an [Extension] runs.
type Self struct {
	Addresses string         // the addresses of both nodes, in the form that package client takes
	Address   string         // this node's --listen address
	Options   client.Options // options for a client, with the node's logger and credentials
	Pair      string         // the pair's name
	Dir       string         // the node's data folder
	Schema    *model.Schema
	Security  *secure.Server // TLS and tokens, for ports that the extension opens

	// WhileLeading calls work each time that this node becomes the primary. It passes the epoch
	// in which that happened, and a context that ends when the node stops being the primary. Calls
	// of work do not overlap. WhileLeading returns nil when ctx ends, or the error from work if
	// work fails before its own context has ended.
	//
	// A node learns late that it has been replaced, so for a while work may run on both
	// nodes. The newer primary has the higher epoch.
	WhileLeading func(ctx context.Context, work func(ctx context.Context, epoch uint64) error) error

	host *host.Host
}

// extend runs the extensions until stop is called. If an extension fails, extend calls failed, and stop
// returns the first such error.
func extend(ctx context.Context, extensions []Extension, self Self, failed func()) (stop func() error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	var first sync.Once
	var failure error
	for _, extension := range extensions {
		running.Go(func() {
			if err := extension.Run(ctx, self); err != nil && ctx.Err() == nil {
				first.Do(func() { failure = err })
				failed()
			}
		})
	}
	return func() error {
		cancel()
		running.Wait()
		return failure
	}
}
