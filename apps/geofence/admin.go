package main

import (
	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/geofence/internal/commands"
)

func adminCommands() []*cobra.Command { return commands.All("http://" + defaultConsole) }
