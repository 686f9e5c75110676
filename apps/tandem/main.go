// Tandem checks models, generates code, runs a witness, and operates and talks to nodes.
package main

import (
	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
)

func main() { cli.Main(newRoot()) }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "tandem",
		Short: "Build and operate Tandem apps",
		Example: `  tandem new shop
  cd shop && tandem pair
  tandem status :7411 :7412`,
	}
	root.AddCommand(checkCommand(), genCommand(), schemaCommand(), witnessCommand(), switchoverCommand(), snapshotCommand())
	root.AddCommand(sendCommand(), tailCommand(), deadLettersCommand())
	root.AddCommand(newCommand(), pairCommand(), upCommand())
	root.AddCommand(securityCommands()...)
	root.AddCommand(observingCommands()...)
	root.AddCommand(journalCommands()...)
	cli.Finish(root)
	return root
}
