// Tandem checks models, generates code, runs a witness, and operates nodes.
package main

import (
	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
)

func main() { cli.Main(newRoot()) }

func newRoot() *cobra.Command {
	root := &cobra.Command{Use: "tandem", Short: "Build and operate Tandem apps"}
	root.AddCommand(checkCommand(), genCommand(), witnessCommand(), statusCommand(), switchoverCommand(), snapshotCommand())
	return root
}
