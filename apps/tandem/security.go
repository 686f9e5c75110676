package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/runtime/settings"
	"github.com/tandem-platform/tandem/transport/secure"
)

const environmentPrefix = "TANDEM"

// credentialFlags gives a command a client's flags, and returns what reads them.
// Only these come from the environment too: a node's TANDEM_TIMEOUT is not a client's.
func credentialFlags(command *cobra.Command) func() (secure.Credentials, error) {
	var flags secure.Flags
	own := pflag.NewFlagSet("credentials", pflag.ContinueOnError)
	flags.AddClientFlags(own)
	command.Flags().AddFlagSet(own)
	return func() (secure.Credentials, error) {
		if err := settings.Fill(own, environmentPrefix); err != nil {
			return secure.Credentials{}, err
		}
		credentials, err := flags.Client()
		return credentials, settings.Explain(own, err)
	}
}

// withVerbs makes a command that does nothing but hold others.
func withVerbs(command *cobra.Command, verbs ...*cobra.Command) *cobra.Command {
	// Cobra checks the arguments only of a command that runs, and a misspelt verb must fail.
	command.Args, command.RunE = cobra.NoArgs, func(command *cobra.Command, _ []string) error { return command.Help() }
	command.AddCommand(verbs...)
	return command
}

func addScopeFlags(command *cobra.Command, scopes *secure.Scopes, channels *secure.Channels) {
	command.Flags().TextVar(scopes, "scopes", secure.Scopes(0), "`SCOPES` from read, write and admin, separated by commas; none implies another")
	command.Flags().StringVar((*string)(channels), "channels", "", "confine those scopes to the channels of these `NAMES`, separated by commas")
}
