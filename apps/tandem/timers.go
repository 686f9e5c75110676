package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/runtime/admin"
)

func timersCommand() *cobra.Command {
	return withVerbs(&cobra.Command{
		Use:   "timers",
		Short: "List or cancel an app's pending timers",
		Example: `  tandem timers list :7411,:7412
  tandem timers cancel :7411,:7412 --message Expire`,
	}, listTimersCommand(), cancelTimersCommand())
}

func listTimersCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "list ADMIN_ADDR[,ADMIN_ADDR]",
		Short:   "Print each pending timer as a line of JSON, in no particular order",
		Example: "  tandem timers list :7411,:7412 --message Expire",
		Args:    cobra.ExactArgs(1),
	}
	message := command.Flags().String("message", "", "list only the timers of the message with this `NAME`")
	return withPrimary(command, func(ctx context.Context, node admin.Node, _ []string) error {
		return node.Timers(ctx, *message, printLines[admin.Timer](command))
	})
}

func cancelTimersCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "cancel ADMIN_ADDR[,ADMIN_ADDR] {ID... | --message NAME}",
		Short:   "Cancel timers, so that their messages are never handled",
		Example: "  tandem timers cancel :7411,:7412 0-9f3a61c2\n  tandem timers cancel :7411,:7412 --message Expire",
		Args:    cobra.MinimumNArgs(1),
	}
	message := command.Flags().String("message", "", "cancel every timer of the message with this `NAME`")
	command.PreRunE = func(_ *cobra.Command, args []string) error {
		if (*message == "") == (len(args) == 1) {
			return errors.New(`give either ids, as "tandem timers list" prints them, or --message`)
		}
		return nil
	}
	return withPrimary(command, func(ctx context.Context, node admin.Node, ids []string) error {
		if *message != "" {
			err := node.Timers(ctx, *message, func(timer admin.Timer) error {
				ids = append(ids, timer.ID)
				return nil
			})
			if err != nil {
				return err
			}
		}
		return orderEach(command, "timers", "cancelled", ids, func(id string) error { return node.CancelTimer(ctx, id) })
	})
}
