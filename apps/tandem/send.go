package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"
)

type sender struct {
	nodes
	path    string
	keys    keys
	replies io.Writer
}

func sendCommand() *cobra.Command {
	var s sender
	var key string
	command := &cobra.Command{
		Use:   "send ADDR[,ADDR] CHANNEL MESSAGE [JSON]",
		Short: "Send messages to an app as JSON, and print the replies",
		Long: `Sends a message to the nodes' --http addresses, and prints its reply, if it has one.
Without JSON, it sends each line of standard input, in order, and stops at the first that fails.

It tries the addresses in turn through a failover, and each message takes effect once.`,
		Example: `  tandem send :8401,:8402 adds Add '{"name": "visits", "amount": 2}'
  tandem send :8401,:8402 adds Add --key import-1 < adds.jsonl`,
		Args: cobra.RangeArgs(3, 4),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if command.Flags().Changed("key") && !isKey(key) {
				return errBadKey
			}
			s.keys, err = newKeys(key, time.Now())
			if err != nil {
				return err
			}
			if err := s.open(args[0], command.ErrOrStderr()); err != nil {
				return err
			}
			defer s.close()
			s.path = "/channels/" + url.PathEscape(args[1]) + "/" + url.PathEscape(args[2])
			s.replies = command.OutOrStdout()
			return s.run(command.Context(), args[3:], command.InOrStdin())
		},
	}
	command.Flags().StringVar(&key, "key", "", "the idempotency `KEY`, which makes it safe to run the command again; line N of the input gets KEY/N (default: a random one)")
	s.addFlags(command)
	return command
}

// run sends the message in the arguments, or else those in input.
func (s *sender) run(ctx context.Context, args []string, input io.Reader) (err error) {
	if len(args) > 0 {
		err = s.send(ctx, []byte(args[0]))
	} else {
		err = s.sendLines(ctx, input)
	}
	advice := "to finish without repeating a message, run the same command " + s.keys.advice()
	if err != nil && ctx.Err() != nil {
		fmt.Fprintln(s.notices, advice) // the error of an interrupted command is not shown
	} else if failed, ok := errors.AsType[*outage](err); ok && failed.inDoubt {
		return fmt.Errorf("%w\nit may have taken effect; %s", err, advice)
	}
	return err
}

// send sends the message in the arguments.
func (s *sender) send(ctx context.Context, message []byte) error {
	s.keys.begin(0, 0, time.Now())
	reply, err := s.post(ctx, s.path, http.Header{"Idempotency-Key": {s.keys.key()}}, message)
	if err == nil {
		_, err = s.replies.Write(reply)
	}
	return err
}
