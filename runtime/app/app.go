// Package app runs a Tandem app: a program whose state is held in memory, and is replicated from a
// primary node to a backup node, so that nothing is lost or repeated when one of them dies.
//
// An app consists of a model file, which declares its messages, state and channels, and a type whose
// methods handle the messages:
//
//	//tandem:handler
//	func (c *Counter) OnAdd(tx *app.Tx, m *Add) error
//
// The command "tandem gen" writes the model's Go types, and the method that makes the type implement
// [Handlers]. The program's main function then calls [Main], which parses the flags and runs one node:
//
//	func main() { app.Main(func() *Counter { return new(Counter) }) }
//
// # Transactions
//
// Handlers run one at a time, on the primary only, and must not block. Each run is a transaction, a
// [Tx]: its changes to the state, the messages that it sends and the timers that it sets take effect
// together, exactly once, and survive the loss of a node. If the handler returns an error or panics,
// none of them takes effect. The error then goes to the caller, if one is waiting for a reply.
// Otherwise the message is kept as a dead letter, which an operator can retry.
//
// Only the state that the model declares is replicated. The fields of the handlers' own type are not.
//
// # Beyond handlers
//
// A handler that needs another service starts an [Effect], and can keep its caller waiting for the answer with
// [Tx.Defer]. [Join] makes one app of several types of handlers. [Metrics] adds the app's own metrics to the
// node's. Other work that has to block, such as serving a port, belongs in a [Companion] or an [Extension].
//
// Package apptest runs handlers in a unit test. The manual is docs/handlers.md, and docs/concepts.md
// defines the terms.
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/settings"
	"github.com/tandem-platform/tandem/runtime/version"
)

// Main runs one node of an app, with flags from the process's arguments, until the process gets SIGINT
// or SIGTERM. If the node fails, Main prints the error and exits with status 1.
//
// The node calls newHandlers whenever it builds its state afresh, which may happen more than once.
func Main[H Handlers](newHandlers func() H, extensions ...Extension) {
	if slices.Equal(os.Args[1:], []string{"--version"}) { // as a flag, it would take TANDEM_VERSION for a setting
		fmt.Println(filepath.Base(os.Args[0]), "version", version.String())
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	// Without this, the node would die at its next log line once the reader of its log had exited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if err := Run(ctx, newHandlers, os.Args[1:], os.Stderr, extensions...); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
		os.Exit(1)
	}
}

// Run is like [Main], for a program that does other things too. It takes its flags from args, writes
// its log to stderr, runs until ctx ends, and returns its error instead of exiting. If a handler never returns,
// Run returns an error and leaves the handler running. The program should then exit.
func Run[H Handlers](ctx context.Context, newHandlers func() H, args []string, stderr io.Writer, extensions ...Extension) error {
	var o options
	flags := o.flags(stderr, extensions...)
	if err := settings.Parse(flags, args, "TANDEM"); errors.Is(err, pflag.ErrHelp) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%w\nsee --help", err)
	}
	err := o.check(flags.Args())
	if err == nil {
		err = run(ctx, &o, func() glue.Binding { return newHandlers().Bind() }, stderr, extensions)
	}
	return settings.Explain(flags, err)
}

// checkParts returns the app's model, if its handlers and extensions fit that. An extension may set flags meanwhile.
func checkParts(binding glue.Binding, extensions []Extension) (*model.Schema, error) {
	if err := binding.Check(); err != nil {
		return nil, err
	}
	schema, err := model.Decode(binding.State.Schema)
	for i := 0; i < len(extensions) && err == nil; i++ {
		err = extensions[i].Check(schema)
	}
	return schema, err
}

func run(ctx context.Context, o *options, bind func() glue.Binding, stderr io.Writer, extensions []Extension) error {
	schema, err := checkParts(bind(), extensions)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	config, err := o.config(ctx, bind, schema, stderr)
	if err != nil {
		return err
	}
	others, err := o.addCallees(&config, schema)
	if err != nil {
		return err
	}
	defer others.close()
	// A node that is stuck cannot answer its endpoints and extensions, so nothing waits for them to end.
	outcome := make(chan error, 2)
	go func() { outcome <- serve(ctx, *o, config, schema, extensions, outcome) }()
	return <-outcome
}
