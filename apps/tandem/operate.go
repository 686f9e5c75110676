package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/runtime/witness"
	"github.com/tandem-platform/tandem/transport/secure"
)

const adminTimeout = 5 * time.Second

func witnessCommand() *cobra.Command {
	var data, listen string
	var security secure.Flags
	var logs logging.Flags
	command := &cobra.Command{
		Use:   "witness --data DIR --listen ADDR",
		Short: "Run the service that decides which node of a pair leads",
		Example: `  tandem witness --data data/witness --listen :7390
  tandem witness --data data/witness --listen 10.0.0.3:7390 --tls-ca ca.pem --tls-cert w.pem --tls-key w.key`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			log := logs.New(command.ErrOrStderr())
			server, err := security.Server(command.Context(), log)
			if err != nil {
				return err
			}
			return witness.Serve(command.Context(), data, listen, server, log)
		},
	}
	command.Flags().StringVar(&data, "data", "", "`DIR` for the registers, made if it is missing")
	command.Flags().StringVar(&listen, "listen", "127.0.0.1:7390", "`ADDR` that nodes give as --witness; :PORT means loopback")
	security.AddTLSFlags(command.Flags())
	logs.AddTo(command.Flags())
	cli.Configure(command, environmentPrefix)
	cli.Require(command, "data")
	command.MarkFlagsRequiredTogether("tls-ca", "tls-cert", "tls-key")
	return command
}

// adminFlags gives a command the flags for reaching nodes, and returns what applies them to
// --admin addresses, which are separated by spaces or commas.
func adminFlags(command *cobra.Command) func(args ...string) ([]admin.Node, error) {
	read := credentialFlags(command)
	return func(args ...string) (nodes []admin.Node, _ error) {
		addresses := strings.Fields(strings.ReplaceAll(strings.Join(args, " "), ",", " "))
		if len(addresses) == 0 || len(addresses) > maxWatchedNodes {
			return nil, fmt.Errorf("give the --admin addresses of 1 to %d nodes, as in: %s :7411,:7412", maxWatchedNodes, command.CommandPath())
		}
		credentials, err := read()
		for _, address := range addresses {
			if _, port, err := net.SplitHostPort(address); err != nil || port == "" {
				return nil, fmt.Errorf("%q is not HOST:PORT", address)
			}
			nodes = append(nodes, admin.Node{Address: address, Credentials: credentials})
		}
		return nodes, err
	}
}

// withPrimary makes a command whose first argument is a pair's --admin addresses, and runs it on the primary with the other arguments.
func withPrimary(command *cobra.Command, run func(ctx context.Context, primary admin.Node, args []string) error) *cobra.Command {
	nodesAt := adminFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		nodes, err := nodesAt(args[0])
		if err != nil {
			return err
		}
		primary, err := primaryAmong(command.Context(), nodes)
		if err != nil {
			return err
		}
		return run(command.Context(), primary, args[1:])
	}
	return command
}

// withNodes makes a command take nodes' --admin addresses.
func withNodes(command *cobra.Command, run func([]admin.Node) error) *cobra.Command {
	nodesAt := adminFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		nodes, err := nodesAt(args...)
		if err != nil {
			return err
		}
		return run(nodes)
	}
	return command
}

// orderCommand makes a command that gives an order to whichever of a pair's nodes is the primary.
func orderCommand(name, short, done string, order func(admin.Node, context.Context) error) *cobra.Command {
	command := &cobra.Command{Use: name + " ADMIN_ADDR...", Short: short, Example: "  tandem " + name + " :7411 :7412"}
	return withNodes(command, func(nodes []admin.Node) error {
		primary, err := primaryAmong(command.Context(), nodes)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(command.Context(), adminTimeout)
		defer cancel()
		if err = order(primary, ctx); err == nil {
			_, err = fmt.Fprintln(command.OutOrStdout(), primary, done)
		}
		return err
	})
}

// primaryAmong does not ask a node that is the only one given, since asking needs the scope read.
func primaryAmong(ctx context.Context, nodes []admin.Node) (admin.Node, error) {
	if len(nodes) == 1 {
		return nodes[0], nil
	}
	var primaries []admin.Node
	others := errors.New("none of them is the primary")
	for _, node := range nodes {
		ctx, cancel := context.WithTimeout(ctx, adminTimeout)
		status, err := node.Status(ctx)
		cancel()
		if err == nil && status.Role == admin.Primary {
			primaries = append(primaries, node)
		}
		others = errors.Join(others, err)
	}
	if len(primaries) == 0 {
		return admin.Node{}, others
	} else if len(primaries) > 1 {
		return admin.Node{}, fmt.Errorf("both %s and %s are primaries; give the nodes of one pair", primaries[0], primaries[1])
	}
	return primaries[0], nil
}

func switchoverCommand() *cobra.Command {
	return orderCommand("switchover", "Make a primary trade places with its backup", "has handed over", admin.Node.Switchover)
}

func scrubCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "scrub ADMIN_ADDR...", Short: "Make nodes read back all that they have stored now, and repair any damage", Example: "  tandem scrub :7411 :7412",
	}
	return withNodes(command, func(nodes []admin.Node) (failures error) {
		for _, node := range nodes {
			ctx, cancel := context.WithTimeout(command.Context(), adminTimeout)
			err := node.Scrub(ctx)
			cancel()
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), node, "has started a scrub; its status shows any damage, and counts the scrub when it ends")
			}
			failures = errors.Join(failures, err)
		}
		return failures
	})
}

func snapshotCommand() *cobra.Command {
	return orderCommand("snapshot", "Make a primary and its backup start a snapshot, which compares their states",
		"has started a snapshot; when it ends, each node's status has its hash, and the primary's counts any mismatch", admin.Node.Snapshot)
}
