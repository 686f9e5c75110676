package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/internal/launch"
)

// withProgram makes a command that builds one of the apps, and writes a table.
func withProgram(command *cobra.Command, name string, run func(program string, table, log io.Writer) error) *cobra.Command {
	showLog := command.Flags().Bool("log", false, "show the servers' logs")
	command.Args, command.RunE = cobra.NoArgs, func(*cobra.Command, []string) error {
		dir, err := os.MkdirTemp("", name+"-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		program := filepath.Join(dir, name+".exe") // Windows needs the suffix
		if err := launch.Build(command.Context(), "github.com/tandem-platform/tandem/apps/"+name, program); err != nil {
			return err
		}
		table, log := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0), io.Discard
		if *showLog {
			log = os.Stderr
		}
		return errors.Join(run(program, table, log), table.Flush())
	}
	return command
}
