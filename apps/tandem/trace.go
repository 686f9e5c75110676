package main

import (
	"github.com/spf13/cobra"
	"github.com/tandem-platform/tandem/runtime/inspect"
)

func traceCommand() *cobra.Command {
	const short = "Follow one request through shards, apps, timers and effects"
	command := &cobra.Command{
		Use: "trace REQUEST DIR...", Short: short, Args: cobra.MinimumNArgs(2),
		Long: short + `.

REQUEST is an idempotency key, a W3C trace id, or the id of an effect. Give the
folder of one node of each shard and app; they may be running. Each step is a
line of JSON, which names the step that led to it.

` + momentHelp,
		Example: "  tandem trace payout-17 data/wallet-0/a data/wallet-1/a data/risk/a --from 10m",
	}
	folderAt := folderFlags(command)
	from := command.Flags().String("from", "", "the `MOMENT` to start at; by default the earliest that is retained")
	command.RunE = func(command *cobra.Command, args []string) error {
		var folders []inspect.Folder
		for _, dir := range args[1:] {
			folders = append(folders, folderAt(dir))
		}
		return inspect.Trace(command.Context(), command.OutOrStdout(), folders, args[0], *from)
	}
	return command
}
