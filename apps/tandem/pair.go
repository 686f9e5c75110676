package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/tandem/internal/topology"
)

// defaultPairPort gives the ports that the docs use throughout.
const defaultPairPort = 7401

func pairCommand() *cobra.Command {
	app := topology.App{Package: "."}
	command := &cobra.Command{
		Use:   "pair [PACKAGE] [-- NODE_FLAGS]",
		Short: "Build an app, and run its two nodes on this host",
		Long: `Builds a main package, by default the one in this folder, and runs it as a pair
until Ctrl-C. A node that is killed is started again, and rejoins. The data is kept
between runs; while they last, the file primary.pid in it names the primary.

Every port is on loopback, and --port moves them all by the same amount:

  node  --listen  --admin  --http
  a     7401      7411     8401
  b     7402      7412     8402`,
		Example: `  go tool tandem pair
  tandem pair ./cmd/shop --port 7501 --data data/shop -- --sync --log-level info`,
		RunE: func(command *cobra.Command, args []string) error {
			var flags []string
			if dash := command.ArgsLenAtDash(); dash >= 0 {
				args, flags = args[:dash], args[dash:]
			}
			if len(args) > 1 {
				return errors.New("give one package, and put the nodes' flags after --")
			} else if len(args) == 1 {
				app.Package = args[0]
			}
			if app.Port < 1 || app.Port > topology.MaxPort {
				return fmt.Errorf("--port must be from 1 to %d", topology.MaxPort)
			}
			for _, flag := range flags {
				if name, _, _ := strings.Cut(flag, "="); strings.HasPrefix(name, "--") && topology.IsOwnFlag(name[2:]) {
					return fmt.Errorf("each node is given its own %s; to move them, put --port or --data before the --", name)
				}
				app.Flags = append(app.Flags, topology.Flag{Text: flag})
			}
			return runApps(command, topology.Topology{Apps: []topology.App{app}})
		},
	}
	command.Flags().IntVar(&app.Port, "port", defaultPairPort, "the first node's --listen `PORT`, from which the others follow")
	command.Flags().StringVar(&app.Data, "data", "data", "`DIR` for both nodes' folders and their witness")
	return command
}
