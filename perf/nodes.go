package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/perf/internal/peer"
	"github.com/tandem-platform/tandem/perf/internal/peer/jetstream"
	"github.com/tandem-platform/tandem/perf/internal/relay"
)

// relayCommands are the relay's own processes.
func relayCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use: "relay-backup ADDR FILE", Hidden: true, Args: cobra.ExactArgs(2), PreRun: oneThread,
		RunE: func(_ *cobra.Command, args []string) error { return relay.Backup(args[0], args[1]) },
	}, {
		Use: "relay-primary ADDR FILE BACKUP", Hidden: true, Args: cobra.ExactArgs(3), PreRun: oneThread,
		RunE: func(command *cobra.Command, args []string) error {
			backup, err := peer.Dial(command.Context(), args[2])
			if err != nil {
				return err
			}
			return relay.Primary(args[0], args[1], backup)
		},
	}}
}

// workerCommand is the process between JetStream's two streams.
func workerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "jetstream-worker ADDR VEHICLES ROUTES", Hidden: true, Args: cobra.ExactArgs(3), PreRun: oneThread,
		RunE: func(command *cobra.Command, args []string) error {
			vehicles, err := strconv.Atoi(args[1])
			if err != nil {
				return err
			}
			routes, err := strconv.Atoi(args[2])
			if err != nil {
				return err
			}
			return jetstream.Work(command.Context(), args[0], workload.NewPlan(vehicles, routes))
		},
	}
}
