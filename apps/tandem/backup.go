package main

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tandem-platform/tandem/apps/internal/gunzip"
	"github.com/tandem-platform/tandem/runtime/backup"
)

func backupCommand() *cobra.Command {
	const short = "Copy a node's data to one new file; the node may be running"
	command := &cobra.Command{
		Use: "backup DIR FILE", Short: short, Args: cobra.ExactArgs(2),
		Long:    short + ".\n\nIf FILE is -, the backup goes to standard output, and its summary to standard error.\n\n" + momentHelp,
		Example: "  tandem backup data/b monday.backup\n  tandem backup data/b - --from now | gzip > latest.backup.gz",
	}
	from := command.Flags().String("from", "", "the earliest `MOMENT` that must be restorable, or now; by default all that is retained")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		var summary backup.Summary
		out, report := command.OutOrStdout(), command.OutOrStdout()
		switch file, isFile := out.(*os.File); {
		case args[1] != "-":
			summary, err = backup.Create(command.Context(), args[1], args[0], *from)
		case isFile && term.IsTerminal(int(file.Fd())):
			err = errors.New("a backup is not text; send standard output to a file or a pipe")
		default:
			report = command.ErrOrStderr()
			summary, err = backup.Write(command.Context(), out, args[0], *from)
		}
		if err != nil {
			return err
		}
		return json.NewEncoder(report).Encode(summary)
	}
	return command
}

func restoreCommand() *cobra.Command {
	const short = "Verify a backup, and make an empty folder the first node of a new cluster with its data"
	command := &cobra.Command{
		Use: "restore FILE DIR", Short: short, Args: cobra.ExactArgs(2),
		Long:    short + ".\n\nThe backup may be gzipped. If FILE is -, it comes from standard input.\n\n" + momentHelp,
		Example: "  tandem restore monday.backup data/new\n  tandem restore monday.backup data/new --at 2030-01-31T09:30:00Z",
	}
	at := command.Flags().String("at", "", "the `MOMENT` to restore; by default the end of the backup")
	command.RunE = func(command *cobra.Command, args []string) error {
		in, name := command.InOrStdin(), "standard input"
		if args[0] != "-" {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			in, name = file, args[0]
		}
		in, err := gunzip.Open(name, in)
		if err != nil {
			return err
		}
		summary, err := backup.Restore(command.Context(), in, name, args[1], *at)
		if err != nil {
			return err
		}
		return json.NewEncoder(command.OutOrStdout()).Encode(summary)
	}
	return command
}
