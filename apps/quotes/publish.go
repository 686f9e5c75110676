package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/apps/quotes/internal/bars"
	"github.com/tandem-platform/tandem/apps/quotes/internal/feed"
	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	usualPort      = 7500
	usualProcessor = ":7500,:7501"
	// A command waits this long for a processor that is not there. Once it has found one, it rides out any outage.
	dialTimeout = 10 * time.Second
)

// remote is the flags that lead to a processor.
type remote struct {
	addresses string
	security  secure.Flags
}

func (r *remote) addTo(flags *pflag.FlagSet, usual, help string) {
	flags.StringVar(&r.addresses, "processor", usual, help)
	r.security.AddClientFlags(flags)
}

// reach makes a client of one of the processor's channels.
func reach[Client any](ctx context.Context, r *remote, log io.Writer, open func(context.Context, string, client.Options) (Client, error)) (c Client, err error) {
	options, err := client.NewOptions(&r.security)
	if err != nil {
		return c, err
	}
	options.Logger = logging.New(log, slog.LevelWarn)
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if c, err = open(ctx, r.addresses, options); errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf(`no processor answers at %s; "quotes run" starts one: %w`, r.addresses, err)
	}
	return c, err
}

// send returns once all that each gives it is stable.
func (r *remote) send(ctx context.Context, log io.Writer, each func(func(*market.Bar) error) error) error {
	sender, err := reach(ctx, r, log, market.Bars.Dial)
	if err != nil {
		return err
	}
	before := r.countStale(ctx, log)
	err = errors.Join(each(func(bar *market.Bar) error { return sender.Send(ctx, bar) }), sender.Close(ctx))
	if after := r.countStale(ctx, log); after > before {
		fmt.Fprintf(log, "meanwhile, %d bars were passed over for being no newer than their symbol's last\n", after-before)
	}
	return err
}

// countStale returns zero if it cannot tell, as for a publisher that may not read.
func (r *remote) countStale(ctx context.Context, log io.Writer) uint64 {
	queries, err := reach(ctx, r, log, market.Queries.Connect)
	if err != nil {
		return 0
	}
	defer queries.Close()
	totals, _ := totalsOf(ctx, queries)
	return totals.Stale
}

func publishCommand() *cobra.Command {
	var in input
	var to remote
	var live bool
	command := &cobra.Command{
		Use: "publish FILE...", Short: "Send files' bars to a running processor, oldest first", Args: cobra.MinimumNArgs(1),
		Long:    "Send files' bars to a running processor, oldest first.\nIt passes over any that is no newer than its symbol's last, so sending a file again does no harm.",
		Example: "  quotes publish ORCL.csv\n  tail -n +1 -f today.csv | quotes publish --live -",
		RunE: func(command *cobra.Command, paths []string) error {
			ctx, console := command.Context(), progress.New(command.ErrOrStderr())
			if !live {
				return in.withFeed(command, console, paths, func(f *feed.Feed) error { return to.send(ctx, console, f.Each) })
			} else if len(paths) > 1 {
				return errors.New("--live takes one file")
			}
			cli.UseOneThread()
			return to.send(ctx, console, func(send func(*market.Bar) error) error {
				return withFile(ctx, paths[0], func(name string, content io.Reader) error { return in.readLive(name, content, console, send) })
			})
		},
	}
	command.Flags().BoolVar(&live, "live", false, "send each row as it comes, without sorting; each symbol's must be oldest first")
	in.addTo(command.Flags())
	to.addTo(command.Flags(), usualProcessor, "the `ADDR,ADDR` of the processor's first shard")
	cli.Configure(command, environmentPrefix)
	return command
}

func (in *input) readLive(name string, content io.Reader, notes io.Writer, send func(*market.Bar) error) error {
	reader, err := bars.NewReader(name, content, in.Options)
	if err != nil {
		return err
	}
	defer reader.Close()
	defer func() { printNotes(notes, append([]string{name + ": " + reader.Understood()}, reader.Notes()...)) }()
	for bar := new(market.Bar); err == nil; {
		if err = reader.Next(bar); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = send(bar)
		}
	}
	return err
}
