package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"
)

const (
	// A node that has a primary writes something every second.
	silenceTimeout  = 4 * time.Second
	finalAckTimeout = 2 * time.Second
	tailBufferBytes = 256 << 10
)

var errSilent = fmt.Errorf("the node has been silent for %v", silenceTimeout)

type tailer struct {
	nodes
	path          string
	ack, noFollow bool
	limit         uint64

	out     *bufio.Writer
	printed uint64
	after   string // the position of the last message printed
	unacked string // that of the last one flushed, until it is acked
}

func tailCommand() *cobra.Command {
	var t tailer
	command := &cobra.Command{
		Use:   "tail ADDR[,ADDR] CHANNEL",
		Short: "Print a channel's messages as lines of JSON",
		Long: `Prints the messages that wait on a channel, and then each new one, from the nodes' --http
addresses. It carries on through a failover with no gap or repeat. Without --ack, it takes
nothing from the channel.`,
		Example: `  tandem tail :8401,:8402 totals
  tandem tail :8401,:8402 totals --after 1:42 --no-follow --ack >> totals.jsonl`,
		Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("limit") && t.limit == 0 {
				return errors.New("--limit must be 1 or more")
			}
			if err := t.open(args[0], command.ErrOrStderr()); err != nil {
				return err
			}
			defer t.close()
			t.path, t.out = "/channels/"+url.PathEscape(args[1]), bufio.NewWriter(command.OutOrStdout())
			return t.run(command.Context())
		},
	}
	command.Flags().StringVar(&t.after, "after", "", "skip the messages up to a `POSITION`, such as 2:17")
	command.Flags().BoolVar(&t.ack, "ack", false, "let the app discard the messages up to each one that has been printed")
	command.Flags().BoolVar(&t.noFollow, "no-follow", false, "stop after the messages that are waiting now")
	command.Flags().Uint64Var(&t.limit, "limit", 0, "stop after `N` messages")
	t.addFlags(command)
	return command
}

func (t *tailer) run(ctx context.Context) error {
	err := t.retry(ctx, func() error { return t.stream(ctx) })
	if ctx.Err() != nil { // what has been printed is acked even after Ctrl-C
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), finalAckTimeout)
		defer cancel()
		return cmp.Or(err, t.sendAck(ctx))
	}
	return err
}

// stream prints what one node has to give. It asks for server-sent events,
// whose heartbeats tell a quiet channel from a node that has hung.
func (t *tailer) stream(ctx context.Context) error {
	request, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	query := url.Values{"after": {t.after}, "follow": {strconv.FormatBool(!t.noFollow)}}
	if t.limit > 0 {
		query.Set("limit", strconv.FormatUint(t.limit-t.printed, 10))
	}
	body, err := t.ask(request, http.MethodGet, t.path+"?"+query.Encode(), http.Header{"Accept": {"text/event-stream"}}, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	address, buffer := t.addresses[t.current], make([]byte, tailBufferBytes)
	var events eventParser
	for served := false; ; served = true {
		silence := time.AfterFunc(silenceTimeout, func() { hangUp(errSilent) })
		n, broken := body.Read(buffer)
		silence.Stop()
		if err := t.deliver(ctx, &events, buffer[:n]); err != nil {
			return err
		}
		if errors.Is(broken, io.EOF) && t.noFollow || t.limit > 0 && t.printed == t.limit {
			return nil
		} else if broken != nil {
			return &outage{error: fmt.Errorf("%s: %w", address, broken), served: served}
		}
	}
}

// deliver prints the events that a piece of a stream completes, and then acks them.
func (t *tailer) deliver(ctx context.Context, events *eventParser, piece []byte) error {
	before := t.printed
	err := events.feed(piece, t.print)
	if err := t.out.Flush(); err != nil {
		return err
	}
	if t.ack && t.printed > before {
		t.unacked = t.after
	}
	return cmp.Or(t.sendAck(ctx), err)
}

func (t *tailer) print(data []byte) error {
	var event struct {
		Position string `json:"position"`
		Gap      string `json:"gap"`
		Error    string `json:"error"`
	}
	switch err := json.Unmarshal(data, &event); {
	case err != nil:
		return fmt.Errorf("an event is not JSON: %w", err)
	case event.Error != "":
		return &outage{error: errors.New(event.Error), served: true}
	case event.Gap != "":
		fmt.Fprintf(t.notices, "%s\n", data)
		return nil
	}
	t.after = event.Position
	t.printed++
	_, err := fmt.Fprintf(t.out, "%s\n", data)
	return err
}

func (t *tailer) sendAck(ctx context.Context) error {
	if t.unacked == "" {
		return nil
	}
	if _, err := t.post(ctx, t.path+"?ack="+url.QueryEscape(t.unacked), http.Header{}, nil); err != nil {
		return fmt.Errorf("acking %s: %v", t.unacked, err) //nolint:errorlint // it has had its retries, and must not pass for an outage
	}
	t.unacked = ""
	return nil
}
