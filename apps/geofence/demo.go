package main

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard"
	"github.com/tandem-platform/tandem/apps/geofence/internal/demo"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/cli"
)

const longestDemo = 24 * time.Hour

func demoCommand() *cobra.Command {
	var o demo.Options
	var ui bool
	var page consolePort
	command := &cobra.Command{
		Use:   "demo",
		Short: "Drive a simulated fleet through the whole system, and audit it",
		Example: `  geofence demo --kill-primary
  geofence demo --ui
  geofence demo --rate 0 --json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := cmp.Or(
				fleet.Within("--vehicles", o.Vehicles, 1, 100_000_000), fleet.Within("--routes", o.Routes, 1, 100_000),
				fleet.Within("--rate", o.Rate, 0, 1e9), fleet.Within("--duration", o.Duration, 10*time.Millisecond, longestDemo),
				fleet.Within("--warmup", o.Warmup, 0, time.Hour), fleet.Within("--connections", o.Connections, 1, 4000),
				fleet.Within("--zones", o.Zones, 0, 1_000_000), fleet.Within("--interval", cmp.Or(o.Interval, time.Second), time.Second, 24*time.Hour),
				fleet.Within("--scrape", cmp.Or(o.Scrape, time.Second), time.Millisecond, time.Hour), checkTopology(o.Topology),
			); err != nil {
				return err
			}
			if ui {
				if !command.Flags().Changed("duration") {
					o.Duration = longestDemo
				}
				return untilStopped(command, showDemo(command, o, page))
			}
			if o.IsDirect() {
				cli.UseOneThread()
			}
			o.Direct = o.Direct || o.TLS
			return demo.Run(command.Context(), o, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.IntVar(&o.Vehicles, "vehicles", 100_000, "how many vehicles")
	flags.IntVar(&o.Routes, "routes", 1000, "how many routes")
	flags.IntVar(&o.Zones, "zones", 0, "how many zones, scattered among the routes")
	flags.Float64Var(&o.Rate, "rate", 130_000, "updates a second; 0 is flat out")
	flags.DurationVar(&o.Duration, "duration", 10*time.Second, "how long to drive")
	flags.DurationVar(&o.Warmup, "warmup", 0, "how long to drive first, audited but not timed")
	flags.DurationVar(&o.Interval, "interval", 0, "also report throughput, latency, memory and disk for each stretch of this length")
	flags.IntVar(&o.Connections, "connections", 1, "how many senders share the vehicles")
	flags.BoolVar(&o.Interleave, "interleave", false, "send each fix on another of the --connections than the last")
	flags.BoolVar(&o.KillPrimary, "kill-primary", false, "send SIGKILL to the processor's primary halfway")
	addTopologyFlags(flags, &o.Topology)
	flags.BoolVar(&ui, "ui", false, "show it on a web page, with a button that kills the primary; it runs until Ctrl-C")
	page.addTo(flags)
	flags.BoolVar(&o.Alone, "alone", false, "run the processor with no backup; it acks what it has fsynced")
	flags.BoolVar(&o.Direct, "direct", false, "send fixes straight to the processor, with no gateway")
	flags.BoolVar(&o.Tracks, "tracks", false, "keep every fix, in a recorder pair, as serve and --ui do")
	flags.BoolVar(&o.Sync, "sync", false, "ack only what both nodes have fsynced")
	flags.BoolVar(&o.TLS, "tls", false, "use TLS and tokens on every connection; it implies --direct")
	flags.DurationVar(&o.Scrape, "scrape", 0, "fetch both processor nodes' metrics this often")
	flags.BoolVar(&o.JSON, "json", false, "print the result as one JSON object")
	flags.StringVar(&o.HistogramLog, "hlog", "", "save the latencies in `FILE`, in HdrHistogram's log format")
	flags.StringVar(&o.Plot, "svg", "", "save a plot of the latencies in `FILE`")
	for _, name := range []string{"kill-primary", "tls", "shards", "reshard"} {
		command.MarkFlagsMutuallyExclusive("alone", name)
	}
	command.MarkFlagsMutuallyExclusive("tracks", "tls")
	for _, name := range []string{"warmup", "interval", "connections", "interleave", "kill-primary", "alone", "tls", "scrape", "json", "hlog", "svg", "shards", "reshard", "fabric"} {
		command.MarkFlagsMutuallyExclusive("ui", name)
	}
	return command
}

func showDemo(command *cobra.Command, o demo.Options, port consolePort) error {
	var servers servers
	defer servers.close()
	var page dashboard.Config
	if err := port.open(command.Context(), &servers, &page); err != nil {
		return err
	}
	live, ctx, err := demo.StartLive(command.Context(), o, command.ErrOrStderr())
	if err != nil {
		return err
	}
	page.System, page.Pairs, page.Demo = live.Remote, live.Pairs, live
	servers.announce(command.ErrOrStderr())
	ctx, stop := context.WithCancelCause(ctx)
	var serving sync.WaitGroup
	serving.Go(func() { stop(servers.run(ctx)) })
	err = live.Drive(ctx, command.OutOrStdout(), command.ErrOrStderr())
	stop(nil)
	serving.Wait()
	return cmp.Or(live.Close(), err)
}
