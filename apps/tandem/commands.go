package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/runtime/admin"
)

func appCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "command ADMIN_ADDR[,ADMIN_ADDR] [NAME [JSON]]",
		Short: "List an app's own commands, or run one",
		Long:  "Runs a method that is marked //tandem:command, and prints its reply. Either node of a pair will do.\nWithout a name, it lists them.",
		Example: `  tandem command :7411
  tandem command :7411 Freeze '{"account": "4711"}'`,
		Args: cobra.RangeArgs(1, 3),
	}
	key := command.Flags().String("key", "", "the idempotency `KEY`, which makes it safe to run the command again (default: a random one)")
	return withPrimary(command, func(ctx context.Context, node admin.Node, args []string) error {
		if len(args) == 0 {
			return listCommands(ctx, node, command.OutOrStdout())
		}
		if command.Flags().Changed("key") && !isKey(*key) {
			return errBadKey
		}
		keys, err := newKeys(*key, time.Now())
		if err != nil {
			return err
		}
		keys.begin(0, 0, time.Now())
		reply, err := node.Run(ctx, args[0], keys.key(), []byte(strings.Join(args[1:], "")))
		if errors.Is(err, admin.ErrOutcomeUnknown) {
			return fmt.Errorf("%w\nto be sure that it takes effect once, run it again %s", err, keys.advice())
		} else if err == nil {
			_, err = command.OutOrStdout().Write(reply)
		}
		return err
	})
}

func listCommands(ctx context.Context, node admin.Node, out io.Writer) error {
	commands, err := node.Commands(ctx)
	if err == nil && len(commands) == 0 {
		return errors.New("the app has no commands; mark a method //tandem:command to make one")
	}
	for _, c := range commands {
		var fields []string
		for _, f := range c.Fields {
			fields = append(fields, fmt.Sprintf("%q: %s", f.Name, f.Type))
		}
		fmt.Fprintf(out, "%s {%s}\n", c.Name, strings.Join(fields, ", "))
	}
	return err
}
