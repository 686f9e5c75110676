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
	SuggestFlags(command)
	// Cobra looks for required flags after this hook.
	command.PreRunE = func(command *cobra.Command, _ []string) error { return settings.Fill(command.Flags(), prefix) }
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		return settings.Explain(command.Flags(), run(command, args))
	}
}

// SuggestFlags makes a command answer an unknown flag with the closest that it has.
func SuggestFlags(command *cobra.Command) {
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w\nsee %s --help", settings.Suggest(command.Flags(), err), command.CommandPath())
	})
}
