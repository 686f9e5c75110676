package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

// withProgram makes a command that builds one of the apps, as "go install" would, and writes a table.
func withProgram(command *cobra.Command, name string, run func(program string, table, log io.Writer) error) *cobra.Command {
	showLog := command.Flags().Bool("log", false, "show the servers' logs")
	command.Args, command.RunE = cobra.NoArgs, func(*cobra.Command, []string) error {
		dir, err := os.MkdirTemp("", name+"-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		program := filepath.Join(dir, name+".exe") // Windows needs the suffix
		if output, err := exec.CommandContext(command.Context(), "go", "build", "-o", program, "github.com/tandem-platform/tandem/apps/"+name).CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", name, err, output)
		}
		table, log := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0), io.Discard
		if *showLog {
			log = os.Stderr
		}
		return errors.Join(run(program, table, log), table.Flush())
	}
	return command
}
