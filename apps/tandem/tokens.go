package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/transport/secure"
)

func tokensCommand() *cobra.Command {
	return withVerbs(&cobra.Command{
		Use:   "tokens",
		Short: "Make, list and revoke the tokens that clients send",
		Long: `Keeps the file of hashes that a server is given as --token-hashes. A running server
takes up a change within a second. Each node of a pair needs a copy.`,
		Example: `  tandem tokens new tokens.yaml till --scopes read,write --out till.token
  tandem tokens list tokens.yaml
  tandem tokens revoke tokens.yaml till`,
	}, newTokenCommand(), listTokensCommand(), revokeTokenCommand())
}

func newTokenCommand() *cobra.Command {
	var entry secure.TokenEntry
	var out string
	command := &cobra.Command{
		Use: "new FILE NAME --scopes SCOPES", Short: "Make a token, which is shown only this once", Args: cobra.ExactArgs(2),
		Example: "  tandem tokens new tokens.yaml till --scopes read,write --out till.token",
		RunE: func(command *cobra.Command, args []string) error {
			entry.Name = args[1]
			if out != "" {
				return newTokenInFile(secure.TokenFile(args[0]), entry, out)
			}
			return newToken(secure.TokenFile(args[0]), entry, command.OutOrStdout())
		},
	}
	addScopeFlags(command, &entry.Scopes, &entry.Channels)
	command.Flags().StringVar(&out, "out", "", "write the token to a new private `FILE`, and not to standard output")
	cli.Require(command, "scopes")
	return command
}

func newToken(hashes secure.TokenFile, entry secure.TokenEntry, out io.Writer) error {
	token, err := hashes.NewConfined(entry.Name, entry.Scopes, entry.Channels)
	if err == nil {
		_, err = fmt.Fprintln(out, string(token))
	}
	return err
}

func newTokenInFile(hashes secure.TokenFile, entry secure.TokenEntry, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	if err := errors.Join(newToken(hashes, entry, file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func listTokensCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list FILE", Short: "List the tokens' names and scopes", Example: "  tandem tokens list tokens.yaml", Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			entries, err := secure.TokenFile(args[0]).List()
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tSCOPES\tCREATED\tCHANNELS")
			for _, entry := range entries {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", entry.Name, entry.Scopes, entry.Created.Format(time.RFC3339), cmp.Or(entry.Channels, "all"))
			}
			return table.Flush()
		},
	}
}

func revokeTokenCommand() *cobra.Command {
	return &cobra.Command{
		Use: "revoke FILE NAME", Short: "Remove a token, which also ends its connections", Args: cobra.ExactArgs(2),
		Example: "  tandem tokens revoke tokens.yaml till",
		RunE:    func(_ *cobra.Command, args []string) error { return secure.TokenFile(args[0]).Revoke(args[1]) },
	}
}
