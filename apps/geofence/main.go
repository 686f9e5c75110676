// Geofence tells when vehicles leave their routes, and loses or repeats no
// alert when a server dies.
package main

import (
	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/geofence/internal/master"
	"github.com/tandem-platform/tandem/apps/geofence/internal/processor"
	"github.com/tandem-platform/tandem/apps/internal/cli"
)

func main() {
	root := &cobra.Command{Use: "geofence", Short: "Tell when vehicles leave their routes"}
	root.AddCommand(demoCommand(), replayCommand())
	root.AddCommand(
		nodeCommand("master", "Run a node of the vehicle master", master.New),
		nodeCommand("processor", "Run a node of the event processor", processor.New),
		gatewayCommand(), receiverCommand(),
	)
	cli.Main(root)
}
