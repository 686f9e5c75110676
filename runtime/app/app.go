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
	"slices"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/settings"
	"github.com/tandem-platform/tandem/runtime/version"
)

// Main runs one node of an app with the process's arguments, until it gets
// SIGINT or SIGTERM. If that fails, it exits the process.
//
// newHandlers is called whenever the node builds its state afresh, which may
// happen more than once.
func Main[H Handlers](newHandlers func() H, extensions ...Extension) {
	if slices.Equal(os.Args[1:], []string{"--version"}) { // as a flag, it would take TANDEM_VERSION for a setting
		fmt.Println(filepath.Base(os.Args[0]), "version", version.String())
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	// Otherwise the node would die at its first line after the reader of its log had.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if err := Run(ctx, newHandlers, os.Args[1:], os.Stderr, extensions...); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
		os.Exit(1)
	}
}

// Run is Main for a program that does other things too. It runs until ctx
// ends, and writes its log to stderr.
func Run[H Handlers](ctx context.Context, newHandlers func() H, args []string, stderr io.Writer, extensions ...Extension) error {
	var o options
	flags := o.flags(stderr, extensions...)
	if err := settings.Parse(flags, args, "TANDEM"); errors.Is(err, pflag.ErrHelp) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%w\nsee --help", err)
	}
	bind := func() glue.Binding { return newHandlers().Bind() }
	err := o.check(flags.Args())
	if err == nil {
		err = checkParts(bind(), extensions)
	}
	if err == nil {
		err = run(ctx, o, bind, stderr, extensions)
	}
	return settings.Explain(flags, err)
}

func checkParts(binding glue.Binding, extensions []Extension) error {
	if err := binding.Check(); err != nil {
		return err
	}
	schema, err := model.Decode(binding.State.Schema)
	for i := 0; i < len(extensions) && err == nil; i++ {
		err = extensions[i].Check(schema)
	}
	return err
}

func run(ctx context.Context, o options, bind func() glue.Binding, stderr io.Writer, extensions []Extension) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	config, err := o.config(ctx, bind, stderr)
	if err != nil {
		return err
	}
	return serve(ctx, o, config, extensions)
}
