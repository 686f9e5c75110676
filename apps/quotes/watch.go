package main

import (
	"bufio"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/apps/quotes/internal/delivery"
	"github.com/tandem-platform/tandem/apps/quotes/internal/topics"
	"github.com/tandem-platform/tandem/runtime/logging"
)

var errEnough = errors.New("that is as many as were asked for")

func watchCommand() *cobra.Command {
	var url string
	var limit uint64
	var w topics.Watcher
	command := &cobra.Command{
		Use: "watch TOPIC", Short: "Print a topic's messages as they come", Args: cobra.ExactArgs(1),
		Long:    "Print a topic's messages as they come, after those that tandemq has kept.\nThe topics are all, first, rise, drop, flat, symbol.SYMBOL, group.NAME, trend.NAME and subscriber.NAME.",
		Example: "  quotes watch drop\n  quotes watch symbol.ORCL --broker 'nsq://127.0.0.1:4161/quotes?lookupd=true'",
		RunE: func(command *cobra.Command, args []string) error {
			broker, err := topics.Parse(url)
			if err != nil {
				return fmt.Errorf("--broker: %w", err)
			}
			name, err := topics.Named(args[0])
			if err != nil {
				return err
			}
			topic, err := broker.Open(name)
			if err != nil {
				return err
			}
			out, seen := bufio.NewWriterSize(command.OutOrStdout(), printBytes), uint64(0)
			w.Log, w.Idle = logging.New(command.ErrOrStderr(), slog.LevelWarn), out.Flush
			w.Message = func(body []byte) error {
				fmt.Fprintf(out, "%s\n", body) // a failure shows at the next flush
				if seen++; seen == limit {
					return errEnough
				}
				return nil
			}
			if err := w.Watch(command.Context(), topic); !errors.Is(err, errEnough) && command.Context().Err() == nil {
				return err
			}
			return out.Flush()
		},
	}
	command.Flags().StringVar(&url, "broker", delivery.UsualURL, "the `URL` that the processor delivers to")
	command.Flags().BoolVar(&w.OnlyNew, "new", false, "leave out what tandemq has kept")
	command.Flags().Uint64Var(&limit, "limit", 0, "stop after `N` messages")
	cli.Configure(command, environmentPrefix)
	return command
}
