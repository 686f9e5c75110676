package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/apps/quotes/internal/feed"
	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/apps/quotes/internal/processor"
	"github.com/tandem-platform/tandem/internal/pace"
)

const barWidth = 30

type backtest struct {
	input
	stream  streamFlag
	to      remote
	filter  market.Filter
	speed   float64
	warmUp  time.Duration
	summary bool
}

// source is bars in the order of market time.
type source struct {
	count uint64
	each  func(visit func(*market.Bar) error) error
}

func backtestCommand() *cobra.Command {
	var b backtest
	command := &cobra.Command{
		Use: "backtest [FILE...]", Short: "Replay a recorded stream, or files, in the order in which the market knew them",
		Example: "  quotes backtest --from 2000-06-01 --speed 86400 | ./strategy\n  quotes backtest ORCL.csv --processor :7500,:7501",
		RunE: func(command *cobra.Command, paths []string) error {
			ctx, console := command.Context(), progress.New(command.ErrOrStderr())
			switch {
			case !(b.speed >= 0) || b.warmUp < 0:
				return errors.New("--speed and --warm-up cannot be negative")
			case b.to.addresses != "" && (b.summary || !b.filter.Bounds.MinMove.IsZero()):
				return errors.New(`--summary and --min-move are not for --processor, which has "quotes status" and "quotes filter"`)
			case len(paths) > 0:
				return b.withFeed(command, console, paths, func(f *feed.Feed) error { return b.replay(command, console, source{f.Len(), f.Each}) })
			}
			history, err := b.stream.open(console)
			if err != nil {
				return err
			}
			span, err := history.Between(ctx, b.start(), b.filter.Bounds.Through.Or(time.Unix(0, math.MaxInt64)))
			if err != nil {
				return fmt.Errorf(`%w; "quotes record" fills a stream, or name some files`, err)
			}
			return b.replay(command, console, source{span.Len(), func(visit func(*market.Bar) error) error { return span.Each(ctx, visit) }})
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	b.stream.addTo(flags)
	addFilterFlags(flags, &b.filter)
	flags.Float64Var(&b.speed, "speed", 0, "replay `N` seconds of market time in each second (default: flat out)")
	flags.DurationVar(&b.warmUp, "warm-up", 14*market.Day, "look this far before --from for each symbol's previous close")
	flags.BoolVar(&b.summary, "summary", false, "print only how many had each label")
	b.to.addTo(flags, "", "send the bars to the processor at `ADDR,ADDR`, in place of printing their labels")
	b.addTo(flags)
	cli.Configure(command, environmentPrefix)
	return command
}

// start returns the time from which bars are read.
func (b *backtest) start() time.Time {
	from := b.filter.Bounds.From.Value
	if b.to.addresses != "" {
		return from // its subscribers would get them
	}
	return from.Add(-b.warmUp)
}

func (b *backtest) replay(command *cobra.Command, console *progress.Console, from source) error {
	ctx := command.Context()
	if b.to.addresses != "" {
		return b.to.send(ctx, console, func(send func(*market.Bar) error) error {
			return b.play(ctx, console, from, func() error { return nil }, func(bar *market.Bar) error {
				if len(b.filter.Symbols) > 0 && !slices.Contains(b.filter.Symbols, bar.Symbol) {
					return nil
				}
				return send(bar)
			})
		})
	}
	p := &printer{ctx: ctx, labeller: processor.NewLabeller(b.filter)}
	if !b.summary {
		p.out = console.Beside(command.OutOrStdout())
	}
	if err := errors.Join(b.play(ctx, console, from, p.flush, p.take), p.flush()); err != nil || !b.summary {
		return err
	}
	_, err := fmt.Fprintln(command.OutOrStdout(), "bars:", describeCounts(p.labeller.Counts))
	return err
}

// play gives each bar when its time has come, and flushes before each wait.
func (b *backtest) play(ctx context.Context, console *progress.Console, from source, flush func() error, take func(*market.Bar) error) error {
	var done atomic.Uint64
	defer console.Watch(func() string { return progressBar(done.Load(), from.count) })()
	bounds, start := b.filter.Bounds, b.start()
	var origin, began time.Time // of the first bar that is shown: in the market, and here
	return from.each(func(bar *market.Bar) error {
		knownAt := market.KnownAt(bar.Time, bar.Daily)
		if done.Add(1); knownAt.Before(start) || bounds.Through.Present && knownAt.After(bounds.Through.Value) {
			return nil
		}
		if b.speed > 0 && !knownAt.Before(bounds.From.Value) {
			if began.IsZero() {
				origin, began = knownAt, time.Now()
			}
			due := time.Duration(min(float64(knownAt.Sub(origin))/b.speed, math.MaxInt64/2))
			if time.Since(began) < due {
				if err := flush(); err != nil {
					return err
				}
				if err := pace.Sleep(ctx, due-time.Since(began)); err != nil {
					return err
				}
			}
		}
		bar.Replayed = true
		return take(bar)
	})
}

func progressBar(done, total uint64) string {
	total = max(total, done, 1)
	filled := int(barWidth * done / total)
	return fmt.Sprintf("[%s%s] %d%%  %s of %s bars", strings.Repeat("#", filled), strings.Repeat("-", barWidth-filled), 100*done/total, progress.Grouped(done), progress.Grouped(total))
}
