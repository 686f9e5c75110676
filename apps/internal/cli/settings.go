package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/runtime/settings"
)

// Configure lets a command's flags come from the environment and a --config
// file too. The command must already have its RunE.
func Configure(command *cobra.Command, prefix string) {
	settings.AddTo(command.Flags())
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w\nsee %s --help", settings.Suggest(command.Flags(), err), command.CommandPath())
	})
	// Cobra looks for required flags after this hook.
	command.PreRunE = func(command *cobra.Command, _ []string) error { return settings.Fill(command.Flags(), prefix) }
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		return settings.Explain(command.Flags(), run(command, args))
	}
}
