package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/perf/internal/bank"
	"github.com/tandem-platform/tandem/perf/internal/faults"
	"github.com/tandem-platform/tandem/perf/internal/report"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/runtime/witness"
	"github.com/tandem-platform/tandem/transport/secure"
)

func faultsCommand() *cobra.Command {
	o := faults.Options{Progress: os.Stderr, Log: io.Discard}
	var loopback, verbose bool
	command := &cobra.Command{
		Use: "faults", Short: "Kill, pause and partition a real pair, and check a bank's history", Args: cobra.NoArgs, PreRun: oneThread,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if o.Program, err = os.Executable(); err != nil {
				return err
			}
			if !loopback && o.Hosts == "" {
				if err := faults.CanPartition(); err != nil {
					return fmt.Errorf("%w; --loopback runs the other faults", err)
				}
				return faults.InNamespaces(command.Context(), slices.Concat([]string{o.Program}, os.Args[1:], []string{"--hosts"})...)
			}
			if verbose {
				o.Log = os.Stderr
			}
			outcome, err := faults.Run(command.Context(), o)
			if err != nil {
				return err
			}
			return printFaults(command.OutOrStdout(), o.Count, outcome)
		},
	}
	flags := command.Flags()
	flags.IntVar(&o.Count, "count", 200, "how many faults")
	flags.Float64Var(&o.Rate, "rate", 50_000, "deposits a second, beside the transfers")
	flags.BoolVar(&o.Sync, "sync", false, "run the pair in sync mode")
	flags.BoolVar(&loopback, "loopback", false, "make no network namespaces, and so no partitions")
	flags.BoolVar(&verbose, "verbose", false, "show the nodes' logs")
	flags.StringVar((*string)(&o.Hosts), "hosts", "", "the namespaces that this process is already in")
	flags.Lookup("hosts").Hidden = true
	return command
}

func printFaults(stdout io.Writer, count int, outcome faults.Report) error {
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "fault\ttimes\tgap in acks, ms")
	for _, name := range slices.Sorted(maps.Keys(outcome.Gaps)) {
		fmt.Fprintf(table, "%s\t%d\t%v\n", name, len(outcome.Gaps[name]), report.SpreadOf(outcome.Gaps[name], time.Duration.Milliseconds))
	}
	fmt.Fprintf(table, "\n%d faults: %d transfers linearizable, %d deposits each counted once, replicas equal\n", count, outcome.Transfers, outcome.Deposits)
	return table.Flush()
}

// bankCommands are the processes of fault runs and scale runs.
func bankCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use: "bank", Hidden: true, DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			return app.Run(command.Context(), bank.New, args, os.Stderr)
		},
	}, {
		Use: "witness DIR ADDR", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			return serveWitness(command.Context(), args[0], args[1])
		},
	}}
}

// serveWitness trusts its network, which is loopback or the run's own namespaces.
func serveWitness(ctx context.Context, dir, address string) error {
	log := logging.New(os.Stderr, slog.LevelInfo)
	security, err := (&secure.Flags{Insecure: true}).Server(ctx, log)
	if err != nil {
		return err
	}
	return witness.Serve(ctx, dir, address, security, log)
}
