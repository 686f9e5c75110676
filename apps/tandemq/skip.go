package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/transport/stream"
)

// Enough to outlast a failover.
const attemptsToSkip = 10

func skipCommand() *cobra.Command {
	var at remote
	var withoutPeer bool
	command := &cobra.Command{
		Use: "skip QUEUE --at ADDR", Short: "Move a queue's consumers and readers past messages that are lost to damage", Args: cobra.ExactArgs(1),
		Long:    "Move a queue's consumers and readers past messages that are lost to damage, and print which.\nIt first tries to repair them, and skips only what no node can read.",
		Example: "  tandemq skip orders --at :8080",
		RunE: func(command *cobra.Command, args []string) error {
			client, err := at.connect(stream.Options{Attempts: attemptsToSkip})
			if err != nil {
				return err
			}
			gaps, err := client.SkipDamage(command.Context(), args[0], withoutPeer)
			if err != nil {
				return err
			}
			for _, gap := range gaps {
				fmt.Fprintf(command.OutOrStdout(), "messages %d to %d are lost, and will be skipped\n", gap.First, gap.Last)
			}
			if len(gaps) == 0 {
				fmt.Fprintln(command.OutOrStdout(), "no message is known to be lost, so nothing is skipped")
			}
			return nil
		},
	}
	at.addTo(command, "at", "that has the queue")
	command.Flags().BoolVar(&withoutPeer, "without-peer", false, "skip even if the server's peer, which may have a sound copy, is down")
	command.Flags().SortFlags = false
	cli.Configure(command, "TANDEMQ")
	return command
}
