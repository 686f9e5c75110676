package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/runtime/inspect"
)

const (
	momentHelp = `A MOMENT is a record's sequence (4096), a time (2030-01-31T09:30:00Z, or 09:30
for today in this machine's zone), or an age (90m).`

	pathHelp = `A PATH is field names, keys and indexes: vehicles/bus-7/visits/3. In a key,
write / as %2F and % as %25; "" is the empty key; commas part a compound key's
fields. Index -1 is the last item. @timers is the pending timers.`
)

func journalCommand() *cobra.Command {
	return withVerbs(&cobra.Command{
		Use:   "journal",
		Short: "Look into a node's folder, as it is or as it was; the node may be running",
		Example: `  tandem journal state data/a vehicles/bus-7 --at 09:30
  tandem journal history data/a vehicles/bus-7`,
	}, listJournalCommand(), verifyJournalCommand(), printJournalCommand(), stateCommand(), historyCommand())
}

// folderFlags gives a command the flag for how far to read, and returns what applies it to a folder.
func folderFlags(command *cobra.Command) func(dir string) inspect.Folder {
	unstable := command.Flags().Bool("unstable", false, "include the last few records, which may never have been acked")
	return func(dir string) inspect.Folder {
		return inspect.Folder{Dir: dir, Unstable: *unstable, Notices: command.ErrOrStderr()}
	}
}

func rangeFlags(command *cobra.Command) *inspect.Range {
	records := new(inspect.Range)
	command.Flags().StringVar(&records.From, "from", "", "the `MOMENT` to start at; by default the earliest that is retained")
	command.Flags().StringVar(&records.To, "to", "", "the `MOMENT` to end at; by default the latest")
	return records
}

func listJournalCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list DIR",
		Short:   "List the journal's files, with their records, epochs, times and models",
		Example: "  tandem journal list data/a",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return inspect.Folder{Dir: args[0]}.List(command.Context(), command.OutOrStdout())
		},
	}
}

func verifyJournalCommand() *cobra.Command {
	var retainIn []string
	command := &cobra.Command{
		Use:     "verify DIR",
		Short:   "Check that every record is whole and applies, and that the snapshots and retained segments agree with them",
		Example: "  tandem journal verify data/a",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			folder := inspect.Folder{Dir: args[0], Notices: command.ErrOrStderr()}
			return folder.VerifyRetainedIn(command.Context(), command.OutOrStdout(), retainIn)
		},
	}
	command.Flags().StringArrayVar(&retainIn, "retain-in", nil, "a `DIR` that the node was given for its retained segments; may be repeated")
	return command
}

func printJournalCommand() *cobra.Command {
	const short = "Print each record as a line of JSON, with its causes, changes and sends"
	command := &cobra.Command{
		Use: "print DIR", Short: short, Long: short + ".\n\n" + momentHelp, Args: cobra.ExactArgs(1),
		Example: "  tandem journal print data/a --from 5m\n  tandem journal print data/a --from 4000 --to 4096",
	}
	folderAt, records := folderFlags(command), rangeFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		return folderAt(args[0]).Print(command.Context(), command.OutOrStdout(), *records)
	}
	return command
}

func stateCommand() *cobra.Command {
	const short = "Print the state, or a part of it, as JSON"
	command := &cobra.Command{
		Use: "state DIR [PATH]", Short: short, Long: short + ".\n\n" + pathHelp + "\n\n" + momentHelp, Args: cobra.RangeArgs(1, 2),
		Example: "  tandem journal state data/a\n  tandem journal state data/a vehicles/bus-7 --at 09:30",
	}
	folderAt, at := folderFlags(command), command.Flags().String("at", "", "the `MOMENT` to show; by default the latest")
	command.RunE = func(command *cobra.Command, args []string) error {
		path := strings.Join(args[1:], "")
		return folderAt(args[0]).State(command.Context(), command.OutOrStdout(), path, *at)
	}
	return command
}

func historyCommand() *cobra.Command {
	const short = "Print each change to an entity, a collection or a field, with the message that caused it"
	command := &cobra.Command{
		Use: "history DIR PATH", Short: short, Long: short + ".\n\n" + pathHelp + "\n\n" + momentHelp, Args: cobra.ExactArgs(2),
		Example: "  tandem journal history data/a vehicles/bus-7\n  tandem journal history data/a vehicles/bus-7/route --from 2h",
	}
	folderAt, records := folderFlags(command), rangeFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		return folderAt(args[0]).History(command.Context(), command.OutOrStdout(), args[1], *records)
	}
	return command
}
