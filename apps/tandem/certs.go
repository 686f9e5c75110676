package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/secure/devca"
)

func certsCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:   "certs",
		Short: "Make certificates for development",
		Long: `Makes an authority, and certificates from it that last a year, as NAME.pem and NAME.key.
Each command prints the flags that use them. Nothing is ever replaced.`,
		Example: `  tandem certs ca
  tandem certs node a --pair shop --host 10.0.0.1
  tandem certs witness w --host 10.0.0.3
  tandem certs client ops --pair shop --scopes read,admin`,
	}
	command.PersistentFlags().StringVar(&dir, "dir", "certs", "the `DIR` of the authority, and of what it issues")
	return withVerbs(command, authorityCommand(&dir),
		issueCommand(&dir, secure.KindNode, "Make a certificate for one node of a pair", "a --pair shop --host 10.0.0.1,a.example.com"),
		issueCommand(&dir, secure.KindWitness, "Make a certificate for a witness", "w --host 10.0.0.3"),
		issueCommand(&dir, secure.KindClient, "Make a certificate for a client of a pair", "ops --pair shop --scopes read,admin"),
		issueCommand(&dir, secure.KindServer, "Make a certificate for a relay, or another program with a port of its own", "relay --pair shop --scopes write --host 10.0.0.4"),
	)
}

func authorityCommand(dir *string) *cobra.Command {
	return &cobra.Command{
		Use: "ca", Short: "Make the authority, as ca.pem and ca.key", Example: "  tandem certs ca --dir certs", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if _, err := devca.Create(*dir); err != nil {
				return err
			}
			_, err := fmt.Fprintln(command.OutOrStdout(), "--tls-ca", filepath.Join(*dir, "ca.pem"))
			return err
		},
	}
}

func issueCommand(dir *string, kind secure.Kind, short, example string) *cobra.Command {
	identity := secure.Identity{Kind: kind}
	var hosts []string
	command := &cobra.Command{
		Use: string(kind) + " NAME", Short: short, Example: fmt.Sprint("  tandem certs ", kind, " ", example), Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			authority, err := devca.Open(*dir)
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf(`%w; make one with "tandem certs ca"`, err)
			} else if err != nil {
				return err
			}
			flags, err := authority.Issue(args[0], identity, hosts...)
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), "--tls-ca", flags.CA, "--tls-cert", flags.Cert, "--tls-key", flags.Key)
			}
			return err
		},
	}
	if kind != secure.KindWitness {
		command.Flags().StringVar(&identity.Pair, "pair", "", "the pair's `NAME`: its nodes' --pair, which by default is the model's name")
		cli.Require(command, "pair")
	}
	if kind != secure.KindClient {
		command.Flags().StringSliceVar(&hosts, "host", nil, "the `NAMES` and IP addresses that others dial it by, besides loopback")
	}
	if kind == secure.KindClient || kind == secure.KindServer {
		addScopeFlags(command, &identity.Scopes, &identity.Channels)
	}
	if kind == secure.KindClient {
		cli.Require(command, "scopes")
	}
	return command
}
