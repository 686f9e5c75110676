package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/runtime/state"
)

var errBackwards = errors.New("--through is before --from")

func addFilterFlags(flags *pflag.FlagSet, f *market.Filter) {
	flags.Func("symbols", "only these `SYMBOLS`, with commas between", func(text string) error {
		more, err := symbolsIn(strings.Split(text, ",")...)
		f.Symbols = append(f.Symbols, more...)
		return err
	})
	bound := func(name, help string, into *state.Optional[time.Time], isEnd bool) {
		flags.Func(name, help, func(text string) error {
			t, err := time.Parse(time.RFC3339Nano, text)
			if day, notDay := time.Parse(time.DateOnly, text); notDay == nil {
				t = market.KnownAt(day, isEnd)
			} else if err != nil {
				return errors.New("write it like 2024-01-31 or 2024-01-31T14:30:00Z")
			}
			if *into = state.Some(t); f.Bounds.From.Present && f.Bounds.Through.Present && f.Bounds.Through.Value.Before(f.Bounds.From.Value) {
				return errBackwards
			}
			return market.CheckTime(t)
		})
	}
	bound("from", "only from this `DATE` or time on", &f.Bounds.From, false)
	bound("through", "only up to and including this `DATE` or time", &f.Bounds.Through, true)
	flags.Func("min-move", "only moves of at least this `PERCENT`, up or down", func(text string) (err error) {
		if f.Bounds.MinMove, err = decimal.Parse(strings.TrimSuffix(text, "%")); err != nil || f.Bounds.MinMove.Sign() < 0 {
			return errors.New("write it like 2.5")
		}
		return nil
	})
}

func symbolsIn(texts ...string) (symbols []market.Symbol, err error) {
	symbols = make([]market.Symbol, len(texts))
	for i := 0; i < len(texts) && err == nil; i++ {
		symbols[i], err = market.SymbolOf(texts[i])
	}
	return symbols, err
}

// describeFilter returns the flags that would make one.
func describeFilter(f market.Filter) string {
	var flags []string
	if len(f.Symbols) > 0 {
		flags = append(flags, "--symbols "+joinSymbols(f.Symbols, ","))
	}
	if from, given := f.Bounds.From.Get(); given {
		flags = append(flags, "--from "+from.UTC().Format(time.RFC3339Nano))
	}
	if through, given := f.Bounds.Through.Get(); given {
		flags = append(flags, "--through "+through.UTC().Format(time.RFC3339Nano))
	}
	if !f.Bounds.MinMove.IsZero() {
		flags = append(flags, fmt.Sprint("--min-move ", f.Bounds.MinMove))
	}
	if len(flags) == 0 {
		return "everything"
	}
	return strings.Join(flags, " ")
}

func joinSymbols(symbols []market.Symbol, separator string) string {
	texts := make([]string, len(symbols))
	for i, symbol := range symbols {
		texts[i] = symbol.String()
	}
	return strings.Join(texts, separator)
}
