// Package cli is what Tandem's programs share on the command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/runtime/logging"
)

const exitInterrupted = 130

// Main runs a command with the process's arguments, and exits if it fails.
// SIGINT and SIGTERM end the command's context. It calls Finish, if that has not been.
func Main(root *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	// A closed pipe becomes an error from Write, so that clean-up still runs.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	// For the libraries that a command has given no logger.
	slog.SetDefault(logging.New(os.Stderr, slog.LevelInfo))

	if root.Version == "" {
		Finish(root)
	}
	root.SilenceUsage, root.SilenceErrors = true, true
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	switch err := root.ExecuteContext(ctx); {
	case err != nil && ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "interrupted")
		os.Exit(exitInterrupted)
	case errors.Is(err, syscall.EPIPE):
		os.Exit(1)
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// UseOneThread is for a program that only passes messages on. With a second
// thread idle, Go wakes it at every hand-over between goroutines, which costs
// more than the work. GOMAXPROCS in the environment overrides this.
func UseOneThread() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}

// Require marks flags that a command cannot do without.
func Require(command *cobra.Command, names ...string) {
	for _, name := range names {
		if err := command.MarkFlagRequired(name); err != nil {
			panic(err) // the program has no such flag
		}
	}
}

// AddGroup adds commands that the help lists under a title.
func AddGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// Delegate returns a command that passes all its arguments to run, which parses its own flags.
func Delegate(use, short string, run func(ctx context.Context, args []string, stderr io.Writer) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			return run(command.Context(), args, command.ErrOrStderr())
		},
	}
}
