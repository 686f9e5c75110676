package main

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/runtime/admin"
)

func observingCommands() []*cobra.Command { return []*cobra.Command{statusCommand()} }

func statusCommand() *cobra.Command {
	return adminCommand("status", "Print a node's status as JSON", func(ctx context.Context, node admin.Node, command *cobra.Command) error {
		status, err := node.Status(ctx)
		if err != nil {
			return err
		}
		encoder := json.NewEncoder(command.OutOrStdout())
		encoder.SetIndent("", "  ")
		return encoder.Encode(status)
	})
}
