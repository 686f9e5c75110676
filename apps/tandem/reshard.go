package main

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/runtime/reshard"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

func reshardCommand() *cobra.Command {
	var (
		security secure.Flags
		options  reshard.Options
		abort    bool
	)
	command := &cobra.Command{
		Use:   "reshard ADDR,ADDR/ADDR,ADDR...",
		Short: "Change how many shards an app has, while it runs",
		Long: `Takes the --listen addresses of every shard that the app is to have, in order, with a slash
between shards. Start each new one first, with --shard N and no --shards. The app pauses while
partitions move, and its clients follow. If the command is cut off, run it again.`,
		Example: `  tandem reshard :7401,:7402/:7403,:7404/:7405,:7406
  tandem reshard :7401,:7402/:7403,:7404/:7405,:7406 --abort`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if options.Client, err = client.NewOptions(&security); err != nil {
				return err
			}
			if options.Client.Logger = logging.New(command.ErrOrStderr(), slog.LevelInfo); abort {
				return reshard.Abort(command.Context(), args[0], options)
			}
			result, err := reshard.Run(command.Context(), args[0], options)
			if err == nil {
				fmt.Fprintf(command.OutOrStdout(), "from %d shards to %d: copied %d bytes, in a pause of %v\n", result.From, result.To, result.Bytes, result.Took.Round(time.Millisecond))
			}
			return err
		},
	}
	command.Flags().BoolVar(&abort, "abort", false, "give up a reshard that was cut off before it began to copy")
	command.Flags().BoolVar(&options.Force, "force", false, "go ahead despite unread messages or dead letters, which stay where they are, or a broadcast that reached only some shards")
	command.Flags().BoolVar(&options.WithoutStandby, "without-standby", false, "do not wait for a standby site, which must then catch up before it is promoted")
	security.AddClientFlags(command.Flags())
	return command
}
