// Quotes labels stock prices as rises and drops, delivers them by topic, and replays them for back-tests.
package main

import (
	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
)

const environmentPrefix = "QUOTES"

func main() {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{Use: "quotes", Short: "Label stock prices, deliver them by topic, and replay them for back-tests"}
	cli.AddGroup(root, "With files alone:", labelCommand())
	cli.AddGroup(root, "Run the pipeline:", runCommand(), publishCommand(), watchCommand())
	cli.AddGroup(root, "Change one that is running:", settingsCommands()...)
	cli.AddGroup(root, "Back-test:", recordCommand(), backtestCommand())
	cli.AddGroup(root, "Run one part, on a host of its own:", nodeCommand(), tandemqCommand())
	cli.Main(root)
}
