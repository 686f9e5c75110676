package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"
	_ "time/tzdata" // for --time-zone on systems that have no zone files

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/apps/quotes/internal/bars"
	"github.com/tandem-platform/tandem/apps/quotes/internal/feed"
	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/internal/timetext"
)

// input is the flags that say how files are read.
type input struct{ bars.Options }

func (in *input) addTo(flags *pflag.FlagSet) {
	flags.Func("symbol", "the `SYMBOL` of a file that has no column for it (default: from its name)", func(text string) (err error) {
		in.Symbol, err = market.SymbolOf(text)
		return err
	})
	flags.Func("column", parts.Usage, in.Columns.Set)
	choice(flags, &in.DateOrder, "date-order", "mdy, dmy or ymd: the `ORDER` of dates such as 01/02/2024", map[string]timetext.DateOrder{"mdy": timetext.MonthFirst, "dmy": timetext.DayFirst, "ymd": timetext.YearFirst})
	choice(flags, &in.DecimalMark, "decimal", "point or comma: the decimal `MARK` of numbers such as 1,234", map[string]byte{"point": '.', "comma": ','})
	flags.Func("time-zone", "the `ZONE` of times that name none, such as America/New_York (default UTC)", func(text string) (err error) {
		in.TimeZone, err = time.LoadLocation(text)
		return err
	})
	flags.BoolVar(&in.SkipBadRows, "skip-bad-rows", false, "pass over rows that cannot be read, and count them")
}

func choice[T any](flags *pflag.FlagSet, into *T, name, help string, choices map[string]T) {
	flags.Func(name, help, func(text string) error {
		var known bool
		if *into, known = choices[text]; !known {
			return errors.New("it is not one of the choices")
		}
		return nil
	})
}

// withFile takes "-" for standard input. No read outlasts ctx.
func withFile(ctx context.Context, path string, use func(name string, content io.Reader) error) (err error) {
	file, name := os.Stdin, bars.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return err
		}
		name = path
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name its files, as with %[1]s/*.csv", path)
	}
	content := cli.Interruptible(ctx, file)
	defer content.Close()
	return use(name, content)
}

// withFeed reads all of some files before it uses any, and then prints their notes.
func (in *input) withFeed(command *cobra.Command, console *progress.Console, paths []string, use func(*feed.Feed) error) error {
	f := &feed.Feed{Options: in.Options}
	defer f.Close()
	var read atomic.Uint64
	stop := console.Watch(func() string { return "read " + progress.Grouped(read.Load()) + " bars" })
	var err error
	for i := 0; i < len(paths) && err == nil; i++ {
		err = withFile(command.Context(), paths[i], func(name string, content io.Reader) error { return f.Add(name, content, func() { read.Add(1) }) })
	}
	if stop(); err == nil {
		err = use(f)
	}
	printNotes(console, f.Notes)
	return err
}

func printNotes(to io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(to, note)
	}
}
