package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/transport"
)

const maxInputLineBytes = 2 * transport.MaxMessageBytes // a node's limit on a body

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
		err = s.send(ctx, 0, []byte(args[0]))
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

// send sends a line of the input, or as line 0 the message in the arguments.
func (s *sender) send(ctx context.Context, line int, message []byte) error {
	key := s.keys.begin(line, time.Now())
	reply, err := s.post(ctx, s.path, http.Header{"Idempotency-Key": {key}}, message)
	if err == nil {
		_, err = s.replies.Write(reply)
	}
	return err
}

func (s *sender) sendLines(ctx context.Context, input io.Reader) error {
	lines := bufio.NewScanner(cli.Interruptible(ctx, input))
	lines.Buffer(nil, maxInputLineBytes)
	number := 1
	for ; lines.Scan() && ctx.Err() == nil; number++ {
		if number < s.keys.line || len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		// The transport may still be reading a body after its answer has come.
		if err := s.send(ctx, number, bytes.Clone(lines.Bytes())); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is over the limit of %d MiB", number, maxInputLineBytes>>20)
	}
	return cmp.Or(context.Cause(ctx), lines.Err())
}
