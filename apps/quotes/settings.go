package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
)

const usualPatience = 5 * time.Second

// withProcessor makes a command that calls one of a running processor's channels.
func withProcessor(command *cobra.Command, run func(ctx context.Context, at *remote, args []string) error) *cobra.Command {
	var at remote
	at.addTo(command.Flags(), usualProcessor, "the `ADDR,ADDR` of the processor's first shard")
	command.RunE = func(command *cobra.Command, args []string) error { return run(command.Context(), &at, args) }
	cli.Configure(command, environmentPrefix)
	return command
}

// ordering makes a command that changes the settings. Its first argument, if it has any, is a name.
func ordering(command *cobra.Command, give func(ctx context.Context, to market.OrdersCaller, name market.Name, rest []string) error) *cobra.Command {
	return withProcessor(command, func(ctx context.Context, at *remote, args []string) (err error) {
		var name market.Name
		if len(args) > 0 {
			if name, err = market.NameOf(args[0]); err != nil {
				return err
			}
			args = args[1:]
		}
		orders, err := reach(ctx, at, command.ErrOrStderr(), market.Orders.Connect)
		if err != nil {
			return err
		}
		defer orders.Close()
		return give(ctx, orders, name, args)
	})
}

func settingsCommands() []*cobra.Command {
	var filter market.Filter
	setFilter := &cobra.Command{
		Use: "filter", Short: "Say which quotes go to the common topics; with no flag, all", Args: cobra.NoArgs,
		Example: "  quotes filter --from 2000-01-01 --min-move 1",
	}
	subscribe := &cobra.Command{
		Use: "subscribe NAME", Short: "Give the topic subscriber.NAME a filter of its own, from the next bar on", Args: cobra.ExactArgs(1),
		Example: "  quotes subscribe desk --symbols ORCL,AAPL --min-move 5",
	}
	group := &cobra.Command{
		Use: "group NAME SYMBOL...", Short: "Send some symbols' quotes to group.NAME, and their trend to trend.NAME", Args: cobra.MinimumNArgs(2),
		Example: "  quotes group tech ORCL AAPL GOOG",
	}
	addFilterFlags(setFilter.Flags(), &filter)
	addFilterFlags(subscribe.Flags(), &filter)
	wait := group.Flags().Duration("patience", usualPatience, "how long a trend waits for a member that has no bar")
	status := &cobra.Command{Use: "status", Short: "Show the settings and the totals", Args: cobra.NoArgs}
	return []*cobra.Command{
		ordering(setFilter, func(ctx context.Context, to market.OrdersCaller, _ market.Name, _ []string) error {
			return to.SetFilter(ctx, &market.SetFilter{Filter: filter})
		}),
		ordering(subscribe, func(ctx context.Context, to market.OrdersCaller, name market.Name, _ []string) error {
			return to.SetSubscriber(ctx, &market.SetSubscriber{Subscriber: market.NamedFilter{Name: name, Filter: filter}})
		}),
		ordering(&cobra.Command{Use: "unsubscribe NAME", Short: "Remove a subscriber", Args: cobra.ExactArgs(1)},
			func(ctx context.Context, to market.OrdersCaller, name market.Name, _ []string) error {
				return to.DeleteSubscriber(ctx, &market.DeleteSubscriber{Name: name})
			}),
		ordering(group, func(ctx context.Context, to market.OrdersCaller, name market.Name, rest []string) error {
			members, err := symbolsIn(strings.Split(strings.Join(rest, ","), ",")...)
			if err != nil {
				return err
			}
			return to.SetGroup(ctx, &market.SetGroup{Group: market.Grouping{Name: name, Members: members, Patience: *wait}})
		}),
		ordering(&cobra.Command{Use: "ungroup NAME", Short: "Remove a group", Args: cobra.ExactArgs(1)},
			func(ctx context.Context, to market.OrdersCaller, name market.Name, _ []string) error {
				return to.DeleteGroup(ctx, &market.DeleteGroup{Name: name})
			}),
		withProcessor(status, func(ctx context.Context, at *remote, _ []string) error {
			return printStatus(ctx, at, status.OutOrStdout(), status.ErrOrStderr())
		}),
	}
}

func totalsOf(ctx context.Context, queries market.QueriesCaller) (sum market.Totals, err error) {
	for shard := range queries.Shards() {
		totals, err := queries.OnShard(shard).GetTotals(ctx, new(market.GetTotals))
		if err != nil {
			return sum, err
		}
		sum.Add(totals)
	}
	return sum, nil
}

func printStatus(ctx context.Context, at *remote, out, log io.Writer) error {
	queries, err := reach(ctx, at, log, market.Queries.Connect)
	if err != nil {
		return err
	}
	defer queries.Close()
	settings, err := queries.GetSettings(ctx, new(market.GetSettings))
	if err != nil {
		return err
	}
	t, err := totalsOf(ctx, queries)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "symbols: %d\nbars: %s; %d passed a filter\nstale bars: %d\n", t.Symbols, describeCounts(t.Counts), t.Quotes, t.Stale)
	fmt.Fprintf(out, "trends: %d sent, %d open; %d bars came too late for theirs\nfilter: %s\n", t.Trends, t.OpenTrends, t.LateMoves, describeFilter(settings.Filter))
	for _, s := range settings.Subscribers {
		fmt.Fprintf(out, "subscriber %v: %s\n", s.Name, describeFilter(s.Filter))
	}
	for _, g := range settings.Groups {
		fmt.Fprintf(out, "group %v: %s\n", g.Name, joinSymbols(g.Members, " "))
	}
	return nil
}

func describeCounts(c market.Counts) string {
	return fmt.Sprintf("%d (%d first, %d rise, %d drop, %d flat)", c.Total(), c.First, c.Rise, c.Drop, c.Flat)
}
