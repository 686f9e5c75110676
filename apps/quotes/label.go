package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/apps/quotes/internal/feed"
	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/apps/quotes/internal/processor"
)

const printBytes = 64 << 10

func labelCommand() *cobra.Command {
	var in input
	var filter market.Filter
	command := &cobra.Command{
		Use: "label FILE...", Short: "Print each bar's label as a line of JSON, oldest first", Args: cobra.MinimumNArgs(1),
		Example: "  quotes label ORCL.csv 'AAPL Historical Data.csv' --min-move 5",
		RunE: func(command *cobra.Command, paths []string) error {
			return in.withFeed(command, progress.New(command.ErrOrStderr()), paths, func(f *feed.Feed) error {
				p := &printer{ctx: command.Context(), out: command.OutOrStdout(), labeller: processor.NewLabeller(filter)}
				if err := f.Each(p.take); err != nil {
					return err
				}
				return p.flush()
			})
		},
	}
	in.addTo(command.Flags())
	addFilterFlags(command.Flags(), &filter)
	cli.Configure(command, environmentPrefix)
	return command
}

// printer labels bars, and writes whole lines.
type printer struct {
	ctx      context.Context
	out      io.Writer // nil to write nothing
	labeller *processor.Labeller
	lines    []byte
}

func (p *printer) take(bar *market.Bar) error {
	if quote := p.labeller.OnBar(bar); quote != nil && p.out != nil {
		if p.lines = append(quote.AppendJSON(p.lines), '\n'); len(p.lines) >= printBytes {
			return p.flush()
		}
	}
	return nil
}

func (p *printer) flush() (err error) {
	if len(p.lines) > 0 {
		_, err = p.out.Write(p.lines)
	}
	p.lines = p.lines[:0]
	return errors.Join(err, p.ctx.Err())
}
