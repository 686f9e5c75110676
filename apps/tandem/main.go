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
	root.AddCommand(newCommand(), checkCommand(), genCommand(), schemaCommand(), pairCommand(), upCommand())
	root.AddCommand(sendCommand(), tailCommand(), deadLettersCommand(), timersCommand(), appCommand())
	root.AddCommand(witnessCommand(), certsCommand(), tokensCommand())
	root.AddCommand(statusCommand(), topCommand(), switchoverCommand(), snapshotCommand(), scrubCommand(), reshardCommand())
	root.AddCommand(searchCommand(), journalCommand(), traceCommand(), backupCommand(), restoreCommand())
	root.AddCommand(cdcCommand(), siteCommand())
	cli.Finish(root)
	return root
}
