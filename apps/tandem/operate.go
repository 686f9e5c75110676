package main

import (
	"context"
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

// adminFlags gives a command the flags for reaching nodes, and returns what applies them to an address.
func adminFlags(command *cobra.Command) func(address string) (admin.Node, error) {
	read := credentialFlags(command)
	return func(address string) (admin.Node, error) {
		credentials, err := read()
		return admin.Node{Address: address, Credentials: credentials}, err
	}
}

// adminCommand makes a command whose argument is a node's --admin address.
func adminCommand(name, short string, run func(context.Context, admin.Node, *cobra.Command) error) *cobra.Command {
	command := &cobra.Command{Use: name + " ADMIN_ADDR", Short: short, Example: "  tandem " + name + " :7411", Args: cobra.ExactArgs(1)}
	nodeAt := adminFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		node, err := nodeAt(args[0])
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(command.Context(), adminTimeout)
		defer cancel()
		return run(ctx, node, command)
	}
	return command
}

func switchoverCommand() *cobra.Command {
	return adminCommand("switchover", "Make a primary trade places with its backup", func(ctx context.Context, node admin.Node, _ *cobra.Command) error {
		return node.Switchover(ctx)
	})
}

func snapshotCommand() *cobra.Command {
	return adminCommand("snapshot", "Make a primary and its backup take a snapshot, and compare their states", func(ctx context.Context, node admin.Node, _ *cobra.Command) error {
		return node.Snapshot(ctx)
	})
}
