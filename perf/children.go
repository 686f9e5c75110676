package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/perf/internal/bank"
	"github.com/tandem-platform/tandem/perf/internal/fabrics"
	"github.com/tandem-platform/tandem/perf/internal/interfaces"
	"github.com/tandem-platform/tandem/perf/internal/peer"
	"github.com/tandem-platform/tandem/perf/internal/peer/jetstream"
	"github.com/tandem-platform/tandem/perf/internal/relay"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/postgres"
	"github.com/tandem-platform/tandem/runtime/cdc/sqlite"
	"github.com/tandem-platform/tandem/runtime/witness"
	"github.com/tandem-platform/tandem/transport/secure"
)

// childCommands are the hidden commands with which this program starts itself as a part of a run.
func childCommands() []*cobra.Command {
	return []*cobra.Command{
		child("bank", cobra.ArbitraryArgs, nil, runBank),
		child("witness DIR ADDR", cobra.ExactArgs(2), nil, runWitness),
		child(fabrics.ChildCommand, cobra.ArbitraryArgs, nil, fabrics.RunChild),
		child(interfaces.BareCommand+" TCP RPC HTTP", cobra.ExactArgs(3), nil, interfaces.ServeBare),
		child("spool-sender JOB", cobra.ExactArgs(1), nil, runSpoolSender),
		child("relay-backup ADDR FILE", cobra.ExactArgs(2), oneThread, func(_ context.Context, args []string) error { return relay.Backup(args[0], args[1]) }),
		child("relay-primary ADDR FILE BACKUP", cobra.ExactArgs(3), oneThread, runRelayPrimary),
		child("jetstream-worker ADDR VEHICLES ROUTES", cobra.ExactArgs(3), oneThread, runJetStreamWorker),
	}
}

func child(use string, args cobra.PositionalArgs, first func(*cobra.Command, []string), run func(context.Context, []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Hidden: true, DisableFlagParsing: true, Args: args, PreRun: first,
		RunE: func(command *cobra.Command, args []string) error { return run(command.Context(), args) },
	}
}

// runBank captures changes only if it is given --cdc-to.
func runBank(ctx context.Context, args []string) error {
	return app.Run(ctx, bank.New, args, os.Stderr, cdc.NewExtension(sqlite.Driver(), postgres.Driver()))
}

// runWitness trusts its network, which is loopback or the run's own namespaces.
func runWitness(ctx context.Context, args []string) error {
	security, err := (&secure.Flags{Insecure: true}).Server(ctx, slog.Default())
	if err != nil {
		return err
	}
	return witness.Serve(ctx, args[0], args[1], security, slog.Default())
}

func runRelayPrimary(ctx context.Context, args []string) error {
	backup, err := peer.Dial(ctx, args[2])
	if err != nil {
		return err
	}
	return relay.Primary(args[0], args[1], backup)
}

func runJetStreamWorker(ctx context.Context, args []string) error {
	vehicles, badVehicles := strconv.Atoi(args[1])
	routes, badRoutes := strconv.Atoi(args[2])
	if err := errors.Join(badVehicles, badRoutes); err != nil {
		return err
	}
	return jetstream.Work(ctx, args[0], workload.NewPlan(vehicles, routes))
}
