package main

import (
	"context"
	"errors"
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/receiver"
	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

func nodeCommand[H app.Handlers](name, short string, newHandlers func() H) *cobra.Command {
	return &cobra.Command{
		Use: name + " --data DIR [flags]", Short: short, DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			// The two roles share a model, so its name cannot serve for both at a witness.
			return app.Run(command.Context(), newHandlers, append([]string{"--pair", name}, args...), command.ErrOrStderr())
		},
	}
}

// processorClient makes a command that runs until it is stopped, and is given the processor's addresses.
func processorClient(name, short string, run func(command *cobra.Command, processor string, log *slog.Logger) error) *cobra.Command {
	command := &cobra.Command{Use: name + " --processor ADDR,ADDR", Short: short, Args: cobra.NoArgs}
	processor := command.Flags().String("processor", "", "the processor nodes' addresses, as `ADDR,ADDR`")
	cli.Require(command, "processor")
	command.RunE = func(command *cobra.Command, _ []string) error {
		cli.UseOneThread()
		if err := run(command, *processor, logging.New(command.ErrOrStderr(), slog.LevelInfo)); !errors.Is(err, context.Cause(command.Context())) {
			return err
		}
		return nil
	}
	return command
}

func gatewayCommand() *cobra.Command {
	var listen string
	command := processorClient("gateway", "Run the event gateway, which takes fixes for the processor", func(command *cobra.Command, processor string, log *slog.Logger) error {
		listener, err := new(net.ListenConfig).Listen(command.Context(), "tcp", transport.WithHost(listen))
		if err != nil {
			return err
		}
		return client.Relay(command.Context(), listener, processor, fleet.Fixes.Name(), log)
	})
	command.Flags().StringVar(&listen, "listen", "127.0.0.1:7420", "`ADDR` for senders of fixes; :PORT means loopback")
	return command
}

func receiverCommand() *cobra.Command {
	return processorClient("receiver", "Run the alert receiver, which prints alerts as JSON", func(command *cobra.Command, processor string, log *slog.Logger) error {
		return receiver.Run(command.Context(), processor, command.OutOrStdout(), log)
	})
}
