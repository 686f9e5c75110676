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

// Extension is work that runs in a node's process, beside the handlers: a bridge
// to a broker, say. An app links only the extensions that it gives to Main.
type Extension interface {
	// AddFlags declares its flags, which the environment and --config fill too. The
	// set already has the node's, so it may change their defaults. If it declares
	// --http, the node has no such port of its own.
	AddFlags(flags *pflag.FlagSet)

	// Check refuses flags that are wrong, before the node touches its folder. It may
	// set those of the node's that follow from others.
	Check(schema *model.Schema) error

	// Run has its own goroutine, and so may block. It reaches the state as any client
	// does, and must return when ctx ends. An error before then stops the node.
	Run(ctx context.Context, self Self) error
}

// Companion is an Extension with no flags: one that calls another system, say.
type Companion func(ctx context.Context, self Self) error

// AddFlags declares none.
func (Companion) AddFlags(*pflag.FlagSet) {}

// Check accepts any model.
func (Companion) Check(*model.Schema) error { return nil }

// Run calls the function.
func (c Companion) Run(ctx context.Context, self Self) error { return c(ctx, self) }

// Self is what an Extension knows of its node.
type Self struct {
	Addresses string         // of both nodes, as a client takes them
	Address   string         // of this node alone
	Options   client.Options // with the node's log and credentials
	Pair      string         // the pair's name
	Dir       string         // the node's data folder
	Schema    *model.Schema
	Security  *secure.Server // for ports of the extension's own

	// WhileLeading calls work each time that this node begins to lead, with the epoch
	// in which it began, and a context that ends when it stops. Calls do not overlap.
	// It returns nil when ctx ends, or the error of a call that fails before its own
	// context has.
	//
	// A node learns late that it has been deposed, so for a while work may run on
	// both. The later one has the higher epoch.
	WhileLeading func(ctx context.Context, work func(ctx context.Context, epoch uint64) error) error

	host *host.Host
}

// extend runs extensions until stop is called, which returns the first one's
// failure. A failure also calls failed.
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
