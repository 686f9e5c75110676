package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/tandem/internal/watch"
	"github.com/tandem-platform/tandem/internal/printable"
	"github.com/tandem-platform/tandem/runtime/admin"
)

const (
	maxWatchedNodes = 64
	minTopInterval  = 100 * time.Millisecond
)

func statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status ADMIN_ADDR...",
		Short: "Show nodes' roles, lags and counts",
		Long: `Prints a table on a terminal, and otherwise a JSON object for each node.
It exits non-zero if any node does not answer.`,
		Example: `  tandem status :7411 :7412
  tandem status :7411 | jq .paired`,
	}
	asJSON := command.Flags().Bool("json", false, "print JSON even on a terminal; --json=false prints the table anywhere")
	return withNodes(command, func(nodes []admin.Node) error {
		if !command.Flags().Changed("json") {
			*asJSON = !printable.IsTerminal(command.OutOrStdout())
		}
		return watch.Status(command.Context(), command.OutOrStdout(), nodes, *asJSON)
	})
}

func topCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "top ADMIN_ADDR...",
		Short: "Watch nodes' roles, rates, lags and latencies",
		Long: `Rates and latencies are those of the last interval. A lag is a number of records
and the age of the oldest. DEAD is the dead letters that are waiting.

Off a terminal, it prints a line of key=value for each node and interval.`,
		Example: `  tandem top :7411 :7412
  tandem top :7411 --interval 10s --count 6 > minute.log`,
	}
	var top watch.Top
	command.Flags().DurationVar(&top.Interval, "interval", time.Second, "time between samples")
	command.Flags().IntVar(&top.Count, "count", 0, "stop after `N` intervals")
	return withNodes(command, func(nodes []admin.Node) error {
		if top.Interval < minTopInterval {
			return fmt.Errorf("--interval must be at least %v", minTopInterval)
		} else if top.Count < 0 {
			return errors.New("--count cannot be negative")
		}
		top.Nodes = nodes
		return top.Run(command.Context(), command.OutOrStdout())
	})
}
