package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/geofence/internal/brokers"
	"github.com/tandem-platform/tandem/apps/geofence/internal/master"
	"github.com/tandem-platform/tandem/apps/geofence/internal/receiver"
	"github.com/tandem-platform/tandem/apps/geofence/internal/webhook"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/bridge"
)

func nodeCommands() []*cobra.Command {
	courier, capture := webhook.New(), newCapture()
	return []*cobra.Command{
		nodeCommand("master", "", "Run a node of the vehicle master, which keeps the definitions", master.New),
		nodeCommand("processor", " --subscribe definitions=MASTER,MASTER", "Run a node of the event processor, which raises the alerts", capturedProcessor(capture), capture),
		nodeCommand("receiver", " --subscribe alerts=PROCESSOR,PROCESSOR", "Run a node of the alert receiver, which keeps the history and calls webhooks",
			func() *receiver.Receiver { return receiver.New(courier) }, app.Companion(courier.Run)),
	}
}

func nodeCommand[H app.Handlers](name, needs, short string, newHandlers func() H, extensions ...app.Extension) *cobra.Command {
	return &cobra.Command{
		Use: name + " --data DIR" + needs + " [flags]", Short: short, DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			// The roles share a model, so its name cannot serve for all at a witness.
			return app.Run(command.Context(), newHandlers, slices.Concat([]string{"--pair", name}, args), command.ErrOrStderr(), append(extensions, bridge.New(brokers.Drivers()...))...)
		},
	}
}
