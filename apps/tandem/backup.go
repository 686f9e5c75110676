package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/content"
	"github.com/tandem-platform/tandem/internal/printable"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/backup"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/shard"
)

const backupHelp = `With DIR, it reads one node's folder. With --admin, it takes one consistent cut of several shards
and apps, through their admin ports. With --verify, it checks a backup of either kind, and writes nothing.

If FILE is -, the backup goes to standard output, and its summary to standard error.

`

// backupOptions are the flags of "tandem backup".
type backupOptions struct {
	from        string
	admins      []string
	verify      bool
	credentials func() (secure.Credentials, error)
}

func backupCommand() *cobra.Command {
	const short = "Copy a node's data, or a whole system's, to one new file while it runs"
	var o backupOptions
	command := &cobra.Command{
		Use: "backup [DIR] FILE", Short: short, Args: o.checkArgs, RunE: o.run,
		Long: short + ".\n\n" + backupHelp + momentHelp,
		Example: `  tandem backup data/b monday.backup
  tandem backup data/b - --from now | gzip > latest.backup.gz
  tandem backup --admin :7411,:7412/:7413,:7414 --admin :7511,:7512 system.backup
  tandem backup --verify system.backup`,
	}
	flags := command.Flags()
	flags.StringVar(&o.from, "from", "", "the earliest `MOMENT` that must be restorable, or now; by default all that is retained")
	flags.StringArrayVar(&o.admins, "admin", nil, "the --admin addresses of every shard of an app, as `ADDR,ADDR/ADDR,ADDR`; repeat it for each app")
	flags.BoolVar(&o.verify, "verify", false, "check FILE as a restore would")
	o.credentials = credentialFlags(command)
	command.MarkFlagsMutuallyExclusive("from", "admin", "verify")
	return command
}

func (o *backupOptions) checkArgs(command *cobra.Command, args []string) error {
	if !o.verify && len(o.admins) == 0 {
		return cobra.ExactArgs(2)(command, args)
	}
	if len(args) != 1 {
		return fmt.Errorf("with --admin or --verify, give only FILE, not %d arguments", len(args))
	}
	return nil
}

func (o *backupOptions) run(command *cobra.Command, args []string) error {
	ctx := command.Context()
	file := args[len(args)-1]
	if o.verify {
		return readBackup(command, file, func(in io.Reader, name string) (backup.Summary, error) { return backup.Verify(ctx, in, name) })
	}
	out := command.OutOrStdout()
	if file == "-" && printable.IsTerminal(out) {
		return errors.New("a backup is not text; send standard output to a file or a pipe")
	}
	summary, err := o.take(ctx, out, args)
	if err != nil {
		return err
	}
	if file == "-" {
		out = command.ErrOrStderr()
	}
	return printSummary(command, out, summary)
}

func (o *backupOptions) take(ctx context.Context, stdout io.Writer, args []string) (backup.Summary, error) {
	if len(o.admins) == 0 && args[1] == "-" {
		return backup.Write(ctx, stdout, args[0], o.from)
	}
	if len(o.admins) == 0 {
		return backup.Create(ctx, args[1], args[0], o.from)
	}
	pairs, err := o.pairs()
	if err != nil {
		return backup.Summary{}, err
	}
	if args[0] == "-" {
		return backup.WriteSystem(ctx, stdout, pairs)
	}
	return backup.CreateSystem(ctx, args[0], pairs)
}

func (o *backupOptions) pairs() ([][]admin.Node, error) {
	credentials, err := o.credentials()
	if err != nil {
		return nil, err
	}
	var pairs [][]admin.Node
	for _, text := range o.admins {
		layout, err := shard.ParseLayout(text)
		if err != nil {
			return nil, fmt.Errorf("--admin: %w", err)
		}
		for _, addresses := range layout {
			var pair []admin.Node
			for _, address := range addresses {
				pair = append(pair, admin.Node{Address: address, Credentials: credentials})
			}
			pairs = append(pairs, pair)
		}
	}
	return pairs, nil
}

func restoreCommand() *cobra.Command {
	const short = "Verify a backup, and make an empty folder the first node of a new cluster with its data"
	const long = ".\n\nThe backup of a whole system gives a folder in DIR for each of its pairs.\n" +
		"The backup may be gzipped. If FILE is -, it comes from standard input.\n\n"
	command := &cobra.Command{
		Use: "restore FILE DIR", Short: short, Args: cobra.ExactArgs(2),
		Long:    short + long + momentHelp,
		Example: "  tandem restore monday.backup data/new\n  tandem restore monday.backup data/new --at 2030-01-31T09:30:00Z",
	}
	at := command.Flags().String("at", "", "the `MOMENT` to restore; by default the end of the backup")
	command.RunE = func(command *cobra.Command, args []string) error {
		return readBackup(command, args[0], func(in io.Reader, name string) (backup.Summary, error) {
			return backup.Restore(command.Context(), in, name, args[1], *at)
		})
	}
	return command
}

func printSummary(command *cobra.Command, out io.Writer, summary backup.Summary) error {
	if summary.System == nil {
		return json.NewEncoder(out).Encode(summary)
	}
	for _, notice := range summary.System.Notices {
		fmt.Fprintln(command.ErrOrStderr(), notice)
	}
	return json.NewEncoder(out).Encode(summary.System)
}

// backupInput opens a backup when it is first read. Opening a pipe can wait
// for ever, and a restore must have marked its folder by then.
type backupInput struct {
	name    string
	stdin   io.Reader // nil unless the backup comes from there
	file    *os.File
	content io.Reader
	openErr error
}

// readBackup gives a backup to read, and prints the summary that read returns.
func readBackup(command *cobra.Command, path string, read func(in io.Reader, name string) (backup.Summary, error)) error {
	in := &backupInput{name: path}
	if path == "-" {
		in = &backupInput{name: "standard input", stdin: command.InOrStdin()}
	}
	summary, err := read(in, in.name)
	if in.file != nil {
		in.file.Close()
	}
	if err != nil {
		return cmp.Or(in.openErr, err) // a failure to open already names the file, and err is only its consequence
	}
	return printSummary(command, command.OutOrStdout(), summary)
}

func (in *backupInput) Read(p []byte) (int, error) {
	if in.content == nil && in.openErr == nil {
		in.content, in.openErr = in.open()
	}
	if in.openErr != nil {
		return 0, in.openErr
	}
	return in.content.Read(p)
}

func (in *backupInput) open() (io.Reader, error) {
	if in.stdin != nil {
		return content.Gunzip(in.name, in.stdin)
	}
	file, err := os.Open(in.name)
	if err != nil {
		return nil, err
	}
	in.file = file
	return content.Gunzip(in.name, file)
}
