package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/apps/quotes/internal/delivery"
	"github.com/tandem-platform/tandem/apps/quotes/internal/processor"
	"github.com/tandem-platform/tandem/apps/tandemq/server"
	"github.com/tandem-platform/tandem/runtime/app"
)

func nodeCommand() *cobra.Command {
	return cli.Delegate("node --data DIR [--broker URL] [flags]", "Run a node of the processor", func(ctx context.Context, args []string, stderr io.Writer) error {
		return app.Run(ctx, processor.New, args, stderr, new(processor.Loop), new(delivery.Extension))
	})
}

func tandemqCommand() *cobra.Command {
	return cli.Delegate("tandemq --data DIR [flags]", `The same as "tandemq serve"`, server.Run)
}
