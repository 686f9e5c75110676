// Geofence tells when vehicles leave their routes, enter zones, speed or fall
// silent, and loses or repeats no alert when a server dies.
package main

import (
	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/geofence/internal/commands"
	"github.com/tandem-platform/tandem/apps/internal/cli"
)

func main() {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{Use: "geofence", Short: "Tell when vehicles leave their routes, enter zones, speed or fall silent"}
	cli.AddGroup(root, "Run the whole system:", serveCommand(), demoCommand(), replayCommand())
	cli.AddGroup(root, "Administer one that is running:", commands.All("http://"+defaultConsole)...)
	cli.AddGroup(root, "Run one role, on a host of its own:", append(nodeCommands(), gatewayCommand(), consoleCommand(), printerCommand())...)
	cli.Main(root)
}
