package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/apps/quotes/internal/delivery"
	"github.com/tandem-platform/tandem/apps/quotes/internal/feed"
	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/apps/quotes/internal/system"
	"github.com/tandem-platform/tandem/apps/quotes/internal/topics"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport"
)

const maxShards = 16

type running struct {
	input
	config       system.Config
	http, broker string
	kinds        []string
	groups       []market.Grouping
	exit         bool
}

func runCommand() *cobra.Command {
	var r running
	command := &cobra.Command{
		Use: "run [FILE...]", Short: "Run the processor and tandemq on this host, and publish any files",
		Example: "  quotes run --data data ORCL.csv AAPL.csv --group tech=ORCL,AAPL\n  quotes watch trend.tech",
		RunE: func(command *cobra.Command, paths []string) error {
			console := progress.New(command.ErrOrStderr())
			if err := r.check(); err != nil {
				return err
			}
			return r.withFeed(command, console, paths, func(f *feed.Feed) error { return r.run(command.Context(), console, f) })
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&r.config.Dir, "data", "", "keep the state and the topics in `DIR` (default: a temporary one, which is deleted)")
	flags.IntVar(&r.config.Shards, "shards", 1, "split the symbols among `N` pairs")
	flags.IntVar(&r.config.Port, "port", usualPort, "the processor's first `PORT`; each shard takes four")
	flags.StringVar(&r.http, "http", ":8080", "the `ADDR` of tandemq")
	flags.StringVar(&r.broker, "broker", "", "deliver to this tandemq:// or nsq:// `URL`, and start no tandemq")
	flags.StringSliceVar(&r.kinds, "topics", delivery.Kinds, "the `KINDS` of topic that each quote goes to, besides its groups' and subscribers'")
	flags.Func("group", "first make a group, given as `NAME=SYMBOL,SYMBOL`; may be repeated", r.addGroup)
	flags.BoolVar(&r.exit, "exit", false, "stop once all has been delivered")
	r.addTo(flags)
	cli.Configure(command, environmentPrefix)
	return command
}

func (r *running) addGroup(text string) error {
	name, members, _ := strings.Cut(text, "=")
	g := market.Grouping{Patience: usualPatience}
	var badName, badMember error
	g.Name, badName = market.NameOf(name)
	g.Members, badMember = symbolsIn(strings.Split(members, ",")...)
	r.groups = append(r.groups, g)
	return cmp.Or(badName, badMember)
}

func (r *running) check() error {
	if c := r.config; c.Shards < 1 || c.Shards > maxShards || c.Port < 1 || c.Port+system.PortsPerShard*c.Shards > 1<<16 {
		return fmt.Errorf("--shards must be from 1 to %d, and --port leave room for four ports each", maxShards)
	}
	if r.broker == "" {
		r.http = transport.WithHost(r.http)
		if _, _, err := net.SplitHostPort(r.http); err != nil {
			return fmt.Errorf("--http: %w", err)
		}
		r.broker, r.config.Tandemq = "tandemq://"+r.http+"/quotes", r.http
	}
	r.config.NodeFlags = []string{"--log-level=warn", "--broker", r.broker, "--topics", strings.Join(r.kinds, ",")}
	return nil
}

func (r *running) run(interrupted context.Context, log io.Writer, f *feed.Feed) error {
	broker, err := topics.Parse(r.broker)
	if err != nil {
		return fmt.Errorf("--broker: %w", err)
	}
	group, ctx := launch.NewGroup(interrupted, log)
	defer group.Close()
	if r.config.Dir == "" {
		if r.config.Dir, err = group.TempDir(); err != nil {
			return err
		}
	}
	s, err := system.Start(ctx, group, r.config)
	if err != nil {
		return err
	}
	processor := &remote{addresses: s.Addresses()}
	if err = r.publish(ctx, log, s, processor, f); err == nil {
		group.Settle()
		fmt.Fprintf(log, "the processor is at %s, has taken %s bars, and delivers to %v\n", s.Addresses(), progress.Grouped(f.Len()), broker)
		if printNotes(log, f.Notes); r.exit {
			err = finish(ctx, log, s, processor)
		} else {
			<-ctx.Done()
		}
		f.Notes = nil
	}
	if interrupted.Err() == nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if interrupted.Err() != nil && !r.exit {
		err = nil
	}
	group.Mute()
	return errors.Join(err, s.Stop())
}

func (r *running) publish(ctx context.Context, log io.Writer, s *system.System, to *remote, f *feed.Feed) error {
	if err := s.Await(ctx, func(admin.Status) bool { return true }); err != nil {
		return err
	} else if r.config.Tandemq != "" {
		if err := launch.AwaitPort(ctx, r.http); err != nil {
			return err
		}
	}
	orders, err := reach(ctx, to, log, market.Orders.Connect)
	if err != nil {
		return err
	}
	defer orders.Close()
	for _, g := range r.groups {
		if err := orders.SetGroup(ctx, &market.SetGroup{Group: g}); err != nil {
			return err
		}
	}
	return to.send(ctx, log, f.Each)
}

// finish sends the trends that wait for members with no bar, and waits until every result has been delivered.
func finish(ctx context.Context, log io.Writer, s *system.System, at *remote) error {
	drained := func(channel string) error {
		return s.Await(ctx, func(status admin.Status) bool { return status.OutboxMessages[channel] == 0 })
	}
	orders, err := reach(ctx, at, log, market.Orders.Connect)
	if err != nil {
		return err
	}
	defer orders.Close()
	if err := drained("moves"); err != nil {
		return err
	} else if err := orders.CloseTrends(ctx, new(market.CloseTrends)); err != nil {
		return err
	} else if err := s.Await(ctx, func(status admin.Status) bool { return status.Timers == 0 }); err != nil {
		return err
	}
	return drained("results")
}
