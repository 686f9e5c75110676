package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/runtime/admin"
)

func deadLettersCommand() *cobra.Command {
	return withVerbs(&cobra.Command{
		Use:   "dead-letters",
		Short: "List, retry or discard the messages that an app could not process",
		Example: `  tandem dead-letters list :7411
  tandem dead-letters retry :7411 1:3 1:4
  tandem dead-letters discard :7411 --all`,
	},
		listLettersCommand(),
		letterCommand("retry", "retried", "Handle dead letters again; one that fails again stays", admin.Node.Retry),
		letterCommand("discard", "discarded", "Drop dead letters for good", admin.Node.Discard),
	)
}

func listLettersCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "list ADMIN_ADDR[,ADMIN_ADDR]",
		Short:   "Print each dead letter as a line of JSON, oldest first",
		Example: "  tandem dead-letters list :7411",
		Args:    cobra.ExactArgs(1),
	}
	return withPrimary(command, func(ctx context.Context, node admin.Node, _ []string) error {
		return node.DeadLetters(ctx, printLines[admin.DeadLetter](command))
	})
}

func printLines[Line admin.DeadLetter | admin.Timer | shardRow](command *cobra.Command) func(Line) error {
	encoder := json.NewEncoder(command.OutOrStdout())
	encoder.SetEscapeHTML(false)
	return func(line Line) error { return encoder.Encode(line) }
}

// orderEach gives an order for each of some things, and goes on past those for which it is refused.
func orderEach(command *cobra.Command, things, done string, ids []string, order func(id string) error) error {
	refused := 0
	for _, id := range ids {
		err := order(id)
		switch {
		case errors.Is(err, admin.ErrRefused):
			refused++
			fmt.Fprintf(command.ErrOrStderr(), "%s was not %s: %v\n", id, done, err)
		case err != nil:
			return fmt.Errorf("%s: %w", id, err)
		default:
			fmt.Fprintln(command.OutOrStdout(), done, id)
		}
	}
	if refused > 0 {
		return fmt.Errorf("%d of %d %s were not %s", refused, len(ids), things, done)
	}
	return nil
}

// letterCommand makes a command that gives an order for each of some dead letters.
func letterCommand(verb, done, short string, order func(admin.Node, context.Context, string) error) *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:     verb + " ADMIN_ADDR[,ADMIN_ADDR] {POSITION... | --all}",
		Short:   short,
		Example: fmt.Sprintf("  tandem dead-letters %s :7411 1:3 1:4\n  tandem dead-letters %[1]s :7411 --all", verb),
		Args:    cobra.MinimumNArgs(1),
	}
	command.Flags().BoolVar(&all, "all", false, verb+" every dead letter that there is now")
	return withPrimary(command, func(ctx context.Context, node admin.Node, positions []string) error {
		if all == (len(positions) > 0) {
			return errors.New(`give either positions, as "tandem dead-letters list" prints them, or --all`)
		}
		if all {
			err := node.DeadLetters(ctx, func(letter admin.DeadLetter) error {
				positions = append(positions, letter.Position)
				return nil
			})
			if err != nil {
				return err
			}
		}
		return orderEach(command, "dead letters", done, positions, func(position string) error { return order(node, ctx, position) })
	})
}
