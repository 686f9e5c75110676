package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/faults"
	"github.com/tandem-platform/tandem/perf/internal/report"
)

func faultsCommand() *cobra.Command {
	o := faults.Options{Progress: os.Stderr}
	var loopback, verbose bool
	command := &cobra.Command{Use: "faults", Short: "Kill, pause and partition a real pair, and check a bank's history", PreRun: oneThread}
	flags := command.Flags()
	flags.IntVar(&o.Count, "count", 200, "how many faults")
	flags.Float64Var(&o.Rate, "rate", 50_000, "deposits a second, beside the transfers")
	flags.BoolVar(&o.Sync, "sync", false, "run the pair in sync mode")
	flags.BoolVar(&loopback, "loopback", false, "make no network namespaces, and so no partitions")
	flags.BoolVar(&verbose, "verbose", false, "show the nodes' logs")
	flags.StringVar((*string)(&o.Hosts), "hosts", "", "the namespaces that this process is already in")
	flags.Lookup("hosts").Hidden = true
	return measuring(command, func(ctx context.Context, table io.Writer) error {
		if !loopback && o.Hosts == "" {
			if err := faults.CanPartition(); err != nil {
				return fmt.Errorf("%w; --loopback runs the other faults", err)
			}
			return faults.InNamespaces(ctx, slices.Concat([]string{launch.Self()}, os.Args[1:], []string{"--hosts"})...)
		}
		o.Log = logIf(verbose)
		outcome, err := faults.Run(ctx, o)
		if err != nil {
			return err
		}
		fmt.Fprintln(table, "fault\ttimes\tgap in acks, ms")
		for _, name := range slices.Sorted(maps.Keys(outcome.Gaps)) {
			fmt.Fprintf(table, "%s\t%d\t%v\n", name, len(outcome.Gaps[name]), report.SpreadOf(outcome.Gaps[name], time.Duration.Milliseconds))
		}
		fmt.Fprintf(table, "\n%d faults: %d transfers linearizable, %d deposits each counted once, replicas equal\n", o.Count, outcome.Transfers, outcome.Deposits)
		return nil
	})
}
