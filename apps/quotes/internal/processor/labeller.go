package processor

import (
	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/runtime/state"
)

// Labeller gives what a Processor would, with no node. It is for bars that are in order, and can be read again.
type Labeller struct {
	Counts market.Counts // of the bars that have passed

	bounds  market.Bounds
	symbols map[market.Symbol]*closes
	isOpen  bool // to symbols that it does not know
	quote   market.Quote
}

type closes struct {
	known    bool
	close    decimal.Decimal
	adjusted state.Optional[decimal.Decimal]
}

// NewLabeller returns one with a filter.
func NewLabeller(filter market.Filter) *Labeller {
	l := &Labeller{bounds: filter.Bounds, symbols: map[market.Symbol]*closes{}, isOpen: len(filter.Symbols) == 0}
	for _, symbol := range filter.Symbols {
		l.symbols[symbol] = new(closes)
	}
	return l
}

// OnBar returns a quote, which is valid until the next call, or nil if that does not pass the filter.
func (l *Labeller) OnBar(bar *market.Bar) *market.Quote {
	last := l.symbols[bar.Symbol]
	if last == nil && !l.isOpen {
		return nil
	} else if last == nil {
		last = new(closes)
		l.symbols[bar.Symbol] = last
	}
	label, change := market.LabelFirst, state.Optional[decimal.Decimal]{}
	if last.known {
		label, change = compare(last.close, last.adjusted, bar)
	}
	*last = closes{true, bar.Close, bar.AdjustedClose}
	if describe(&l.quote, bar, label, change); !isWithin(&l.bounds, &l.quote, market.KnownAt(bar.Time, bar.Daily)) {
		return nil
	}
	l.Counts.Add(label)
	return &l.quote
}
