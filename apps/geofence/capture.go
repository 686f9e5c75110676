package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/jsonl"
	"github.com/tandem-platform/tandem/runtime/cdc/postgres"
	"github.com/tandem-platform/tandem/runtime/cdc/sqlite"
)

func newCapture() *cdc.Extension {
	return cdc.NewExtension(sqlite.Driver(), postgres.Driver(), jsonl.Driver())
}

// addCaptureFlags gives a command the capture flags of the processors that it starts.
// They get them in their environment, since a command line would show a password to every user.
func addCaptureFlags(command *cobra.Command) {
	capture, flags, run := newCapture(), pflag.NewFlagSet("", pflag.ContinueOnError), command.RunE
	capture.AddFlags(flags)
	command.Flags().AddFlagSet(flags)
	command.RunE = func(command *cobra.Command, args []string) error {
		err := capture.Check(nil)
		flags.VisitAll(func(f *pflag.Flag) {
			err = errors.Join(err, os.Setenv("TANDEM_"+strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_")), f.Value.String()))
		})
		if err != nil {
			return err
		}
		return run(command, args)
	}
}
