package main

import (
	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/quotes/internal/delivery"
	"github.com/tandem-platform/tandem/apps/quotes/internal/processor"
	"github.com/tandem-platform/tandem/apps/tandemq/server"
	"github.com/tandem-platform/tandem/runtime/app"
)

func nodeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "node --data DIR [--broker URL] [flags]", Short: "Run a node of the processor", DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			return app.Run(command.Context(), processor.New, args, command.ErrOrStderr(), new(processor.Loop), new(delivery.Extension))
		},
	}
}

func tandemqCommand() *cobra.Command {
	return &cobra.Command{
		Use: "tandemq --data DIR [flags]", Short: `The same as "tandemq serve"`, DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			return server.Run(command.Context(), args, command.ErrOrStderr())
		},
	}
}
