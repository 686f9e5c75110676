// Package processor has the handlers, which label bars, filter them and gather groups' trends.
package processor

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/state"
)

//go:generate go tool tandem gen

// maxSymbols is for each shard. The totals are added up in one handler, which must be brief.
const maxSymbols = 200_000

// Processor is the app's handlers.
type Processor struct {
	quote market.Quote // scratch space
}

// New returns the handlers.
func New() *Processor { return new(Processor) }

// OnBar passes over a bar that is no newer than its symbol's last, so sending one again does no harm.
//
//tandem:handler
func (p *Processor) OnBar(tx *app.Tx, bar *market.Bar) error {
	if err := checkBar(bar); err != nil {
		return err
	}
	root, knownAt := market.State(tx), market.KnownAt(bar.Time, bar.Daily)
	stock, isNew := root.Stocks().GetOrAdd(bar.Symbol)
	label, change := market.LabelFirst, state.Optional[decimal.Decimal]{}
	switch {
	case isNew:
		if err := checkNewSymbol(bar.Symbol, root.Stocks().Len()); err != nil {
			return err
		}
	case !knownAt.After(stock.KnownAt()):
		stock.SetStale(stock.Stale() + 1)
		return nil
	default:
		label, change = compare(stock.Close(), stock.AdjustedClose(), bar)
		count(stock, label)
	}
	stock.SetKnownAt(knownAt)
	stock.SetClose(bar.Close)
	stock.SetAdjustedClose(bar.AdjustedClose)

	q := &p.quote
	if describe(q, bar, label, change); address(tx, q, knownAt) {
		stock.SetQuotes(stock.Quotes() + 1)
		market.Results.Send(tx, q)
	}
	return nil
}

func describe(q *market.Quote, bar *market.Bar, label market.Label, change state.Optional[decimal.Decimal]) {
	q.Symbol, q.Time, q.Daily, q.Label, q.ChangePercent = bar.Symbol, bar.Time, bar.Daily, label, change
	q.Open, q.High, q.Low, q.Close, q.AdjustedClose, q.Volume = bar.Open, bar.High, bar.Low, bar.Close, bar.AdjustedClose, bar.Volume
	if bar.Replayed {
		q.AdjustedClose = state.Optional[decimal.Decimal]{}
	}
}

func checkBar(bar *market.Bar) error {
	if split, given := bar.Split.Get(); given && split.Sign() <= 0 {
		return errors.New("split: it must be more than zero")
	} else if err := market.CheckTime(bar.Time); err != nil {
		return fmt.Errorf("time: %w", err)
	} else if bar.Daily && bar.Time.UnixNano()%int64(market.Day) != 0 {
		return errors.New("time: that of a daily bar must be midnight UTC")
	}
	return nil
}

func checkNewSymbol(symbol market.Symbol, symbols int) error {
	if proper, err := market.SymbolOf(symbol.String()); err != nil {
		return err
	} else if proper != symbol {
		return fmt.Errorf("symbol: write %q as %q", symbol, proper)
	} else if symbols > maxSymbols {
		return fmt.Errorf("this shard has its limit of %d symbols", maxSymbols)
	}
	return nil
}

func count(stock market.Stock, label market.Label) {
	switch label {
	case market.LabelRise:
		stock.SetRises(stock.Rises() + 1)
	case market.LabelDrop:
		stock.SetDrops(stock.Drops() + 1)
	default:
		stock.SetFlats(stock.Flats() + 1)
	}
}

// address says who is to get a quote, and reports whether anyone is. A group's trend counts it in any case.
func address(tx *app.Tx, q *market.Quote, knownAt time.Time) bool {
	root := market.State(tx)
	filter, filtered := root.Filter().Get()
	q.Listed, q.Groups, q.Subscribers = !filtered || passes(filter, q, knownAt), q.Groups[:0], q.Subscribers[:0]
	if groups := root.Groups(); groups.Len() > 0 {
		for name, group := range groups.Ascending() {
			if group.Members().Has(q.Symbol) {
				q.Groups = append(q.Groups, name)
				market.Moves.Send(tx, &market.Move{Group: name, Time: q.Time, Daily: q.Daily, Label: q.Label, ChangePercent: q.ChangePercent})
			}
		}
	}
	if subscribers := root.Subscribers(); subscribers.Len() > 0 {
		for name, subscriber := range subscribers.Ascending() {
			if rule, _ := subscriber.Rule().Get(); passes(rule, q, knownAt) {
				q.Subscribers = append(q.Subscribers, name)
			}
		}
	}
	return q.Listed || len(q.Subscribers) > 0
}

// OnGetTotals answers for one shard.
//
//tandem:query
func (*Processor) OnGetTotals(tx *app.Tx, _ *market.GetTotals) (*market.Totals, error) {
	var t market.Totals
	for _, stock := range market.State(tx).Stocks().All() {
		t.Add(&market.Totals{
			Symbols: 1, Quotes: stock.Quotes(), Stale: stock.Stale(),
			Counts: market.Counts{First: 1, Rise: stock.Rises(), Drop: stock.Drops(), Flat: stock.Flats()},
		})
	}
	for _, board := range market.State(tx).Boards().All() {
		t.Add(&market.Totals{Trends: board.Trends(), OpenTrends: uint64(board.Periods().Len()), LateMoves: board.LateMoves()})
	}
	return &t, nil
}
