package processor

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/state"
)

// Each bar is tried against every subscriber and group, and all the settings must fit in one reply.
const (
	maxSubscribers = 256
	maxListed      = 10_000  // symbols in one filter
	maxListedInAll = 100_000 // in all filters and groups
)

func passes(rule market.Rule, q *market.Quote, knownAt time.Time) bool {
	return isWithin(new(rule.Bounds()), q, knownAt) && (rule.Symbols().Len() == 0 || rule.Symbols().Has(q.Symbol))
}

func isWithin(b *market.Bounds, q *market.Quote, knownAt time.Time) bool {
	if b.From.Present && knownAt.Before(b.From.Value) || b.Through.Present && knownAt.After(b.Through.Value) {
		return false
	}
	return b.MinMove.IsZero() || q.ChangePercent.Present && !q.ChangePercent.Value.Abs().Less(b.MinMove)
}

// OnSetFilter says which quotes go to the common topics.
//
//tandem:handler
func (*Processor) OnSetFilter(tx *app.Tx, m *market.SetFilter) error {
	return setRule(tx, market.State(tx).Filter(), &m.Filter)
}

// OnSetSubscriber adds a subscriber, or changes its filter from the next bar on.
//
//tandem:handler
func (*Processor) OnSetSubscriber(tx *app.Tx, m *market.SetSubscriber) error {
	subscribers := market.State(tx).Subscribers()
	subscriber, _ := subscribers.GetOrAdd(m.Subscriber.Name)
	if subscribers.Len() > maxSubscribers {
		return fmt.Errorf("there are %d subscribers, which is the limit", maxSubscribers)
	} else if err := checkName(m.Subscriber.Name); err != nil {
		return err
	}
	return setRule(tx, subscriber.Rule(), &m.Subscriber.Filter)
}

// OnDeleteSubscriber refuses a name that it does not know.
//
//tandem:handler
func (*Processor) OnDeleteSubscriber(tx *app.Tx, m *market.DeleteSubscriber) error {
	if !market.State(tx).Subscribers().Delete(m.Name) {
		return fmt.Errorf("there is no subscriber %q", m.Name)
	}
	return nil
}

func checkName(name market.Name) error {
	proper, err := market.NameOf(name.String())
	if err == nil && proper != name {
		return fmt.Errorf("name: write %q as %q", name, proper)
	}
	return err
}

func setRule(tx *app.Tx, place state.Child[market.Rule], filter *market.Filter) error {
	if b := filter.Bounds; b.MinMove.Sign() < 0 {
		return errors.New("the least move cannot be negative; it counts both up and down")
	} else if b.From.Present && b.Through.Present && b.Through.Value.Before(b.From.Value) {
		return errors.New("the dates end before they begin")
	}
	rule, _ := place.GetOrAdd()
	rule.SetBounds(filter.Bounds)
	return setSymbols(tx, rule.Symbols(), filter.Symbols, maxListed)
}

func setSymbols(tx *app.Tx, set state.Set[market.Symbol], symbols []market.Symbol, limit int) error {
	if len(symbols) > limit {
		return fmt.Errorf("%d symbols are over the limit of %d", len(symbols), limit)
	}
	set.Clear()
	for _, symbol := range symbols {
		proper, err := market.SymbolOf(symbol.String())
		if err != nil {
			return err
		}
		set.Add(proper)
	}
	if countListed(market.State(tx)) > maxListedInAll {
		return fmt.Errorf("the subscribers and groups would list over %d symbols in all", maxListedInAll)
	}
	return nil
}

func countListed(root market.Market) (total int) {
	for _, subscriber := range root.Subscribers().All() {
		rule, _ := subscriber.Rule().Get()
		total += rule.Symbols().Len()
	}
	for _, group := range root.Groups().All() {
		total += group.Members().Len()
	}
	return total
}

// OnGetSettings returns the filter, the subscribers and the groups.
//
//tandem:query
func (*Processor) OnGetSettings(tx *app.Tx, _ *market.GetSettings) (*market.Settings, error) {
	root := market.State(tx)
	s := &market.Settings{Filter: filterOf(root.Filter())}
	for name, subscriber := range root.Subscribers().Ascending() {
		s.Subscribers = append(s.Subscribers, market.NamedFilter{Name: name, Filter: filterOf(subscriber.Rule())})
	}
	for name, group := range root.Groups().Ascending() {
		s.Groups = append(s.Groups, market.Grouping{Name: name, Members: slices.Collect(group.Members().All()), Patience: group.Patience()})
	}
	return s, nil
}

func filterOf(place state.Child[market.Rule]) (f market.Filter) {
	if rule, isSet := place.Get(); isSet {
		f = market.Filter{Symbols: slices.Collect(rule.Symbols().All()), Bounds: rule.Bounds()}
	}
	return f
}
