package main

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/apps/quotes/internal/delivery"
	"github.com/tandem-platform/tandem/apps/quotes/internal/feed"
	"github.com/tandem-platform/tandem/apps/quotes/internal/history"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/tandemq"
	"github.com/tandem-platform/tandem/transport/stream"
)

// A command gives up on tandemq after about ten seconds of failures.
const attempts = 17

// streamFlag is the URL of a history.
type streamFlag string

func (s *streamFlag) addTo(flags *pflag.FlagSet) {
	flags.StringVar((*string)(s), "stream", delivery.UsualURL+".history", "the `URL` of the tandemq stream of bars")
}

func (s *streamFlag) open(log io.Writer) (history.Stream, error) {
	topic, err := fabric.Parse(string(*s), tandemq.Driver())
	if err != nil {
		return history.Stream{}, fmt.Errorf("--stream: %w", err)
	}
	client, queue, _ := tandemq.Connect(topic, stream.Options{Logger: logging.New(log, slog.LevelWarn), Attempts: attempts})
	return history.Stream{Client: client, Queue: queue}, nil
}

func recordCommand() *cobra.Command {
	var in input
	var to streamFlag
	command := &cobra.Command{
		Use: "record FILE...", Short: "Add files' bars to a stream, for back-tests to replay", Args: cobra.MinimumNArgs(1),
		Long:    "Add files' bars to a stream, for back-tests to replay.\nA stream is in the order of market time, so give all the files for a period at once.",
		Example: "  quotes record prices/*.csv",
		RunE: func(command *cobra.Command, paths []string) error {
			console := progress.New(command.ErrOrStderr())
			history, err := to.open(console)
			if err != nil {
				return err
			}
			return in.withFeed(command, console, paths, func(f *feed.Feed) error {
				stored, older, err := history.Record(command.Context(), f.Each)
				if fmt.Fprintf(command.OutOrStdout(), "recorded %d bars\n", stored); older > 0 {
					fmt.Fprintf(console, "%d were left out for being no later than the stream's last; if it lacks them, record all the files in a new --stream\n", older)
				}
				return err
			})
		},
	}
	to.addTo(command.Flags())
	in.addTo(command.Flags())
	cli.Configure(command, environmentPrefix)
	return command
}
