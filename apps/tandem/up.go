package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/tandem/internal/topology"
	"github.com/tandem-platform/tandem/apps/tandem/internal/up"
)

func upCommand() *cobra.Command {
	var data string
	command := &cobra.Command{
		Use:   "up FILE",
		Short: "Build several apps, and run all their nodes on this host",
		Long: `Runs the apps of a YAML file until Ctrl-C, for development. A node that dies is
started again, and the data is kept between runs. Paths start from the file's folder.

  apps:
    till:
      package: ./till              # a main package to build
      port: 7401                   # as for "tandem pair"; free ports if left out
      settings: {sync: true}       # flags for its nodes
      subscribe: {prices: office}  # CHANNEL: APP
    office:
      command: ./bin/shop office   # or a program that is built already
      alone: true                  # one node instead of a pair`,
		Example: `  tandem up up.yaml
  tandem up examples/fraud/up.yaml --data data/fraud`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			apps, err := topology.Load(args[0], data)
			if err != nil {
				return err
			}
			return runApps(command, apps)
		},
	}
	command.Flags().StringVar(&data, "data", "", "`DIR` for every app's data, in place of the file's (default: data, beside the file)")
	return command
}

func runApps(command *cobra.Command, apps topology.Topology) error {
	// "go tool" passes on a Ctrl-C that the terminal has sent here too. Listening
	// until the nodes have stopped keeps that second signal from being fatal.
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return up.Run(ctx, apps, command.OutOrStdout(), command.ErrOrStderr())
}
