package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/tandem/internal/sites"
	"github.com/tandem-platform/tandem/runtime/admin"
)

func siteCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "site",
		Short: "Watch a standby site, switch to it, or promote it",
		Long: `A standby site is a node or a pair that was started with --standby and --other-site.
Each command takes nodes' --admin addresses, which may be of several apps or shards.`,
		Example: "  tandem site status :7411 :7412 :7511 :7512",
	}
	command.AddCommand(siteSubcommand(sites.Operator.Status, &cobra.Command{
		Use:     "status ADMIN_ADDR...",
		Short:   "Show which site is the primary, and how far the standby is behind",
		Example: "  tandem site status :7411 :7412 :7511 :7512",
	}), siteSubcommand(sites.Operator.Switch, &cobra.Command{
		Use:   "switch ADMIN_ADDR...",
		Short: "Make the primary site and the standby trade places, losing nothing",
		Long: `The primary site stops taking messages, waits until the standby has them all, and
steps down. Give at least its nodes. Clients that know both sites carry on.`,
		Example: "  tandem site switch :7411 :7412",
	}), siteSubcommand(sites.Operator.Promote, &cobra.Command{
		Use:   "promote ADMIN_ADDR...",
		Short: "Make a standby site the primary, when the other is lost",
		Long: `Whatever the lost site acked and had not yet sent is missing from the state. If that
site comes back, it sets those records aside and becomes the standby. If it is only cut
off, it serves any client that reaches it until then, so stop it first if you can.`,
		Example: "  tandem site promote :7511 :7512",
	}))
	return command
}

func siteSubcommand(run func(sites.Operator, context.Context) error, command *cobra.Command) *cobra.Command {
	return withNodes(command, func(nodes []admin.Node) error {
		return run(sites.Operator{Nodes: nodes, Out: command.OutOrStdout(), Notices: command.ErrOrStderr()}, command.Context())
	})
}
