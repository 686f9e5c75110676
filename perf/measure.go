package main

import (
	"context"
	"errors"
	"io"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/tools"
)

// measuring makes a command that takes only flags, and writes a table. What has been measured is shown even after a failure.
func measuring(command *cobra.Command, measure func(ctx context.Context, table io.Writer) error) *cobra.Command {
	command.Args = cobra.NoArgs
	command.RunE = func(*cobra.Command, []string) error {
		table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
		return errors.Join(measure(command.Context(), table), table.Flush())
	}
	return command
}

// logIf returns where the processes' logs go.
func logIf(shown bool) io.Writer {
	if shown {
		return os.Stderr
	}
	return io.Discard
}

// withProgram is measuring for a command that first builds one of the apps.
func withProgram(command *cobra.Command, name string, run func(program string, table, log io.Writer) error) *cobra.Command {
	showLog := command.Flags().Bool("log", false, "show the servers' logs")
	return measuring(command, func(ctx context.Context, table io.Writer) error {
		dir, err := os.MkdirTemp("", name+"-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		program, err := tools.BuildApp(ctx, name, dir)
		if err != nil {
			return err
		}
		return run(program, table, logIf(*showLog))
	})
}

// startBank starts a pair of the bank, with any further flags.
func startBank(ctx context.Context, group *launch.Group, dir string, flags ...string) (launch.Pair, error) {
	pair, err := group.NewPair("bank", dir, append([]string{launch.Self(), "bank", "--log-level=warn"}, flags...)...)
	if err != nil {
		return pair, err
	}
	return pair, pair.Start(ctx)
}

// noFailover is for a bank on a machine that is kept busy, which is no reason for a failover.
const noFailover = "--timeout=5s"
