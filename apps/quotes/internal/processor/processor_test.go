package processor

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/runtime/apptest"
	"github.com/tandem-platform/tandem/runtime/state"
)

func bar(symbol string, day int, closing string) *market.Bar {
	return &market.Bar{Symbol: market.MustSymbol(symbol), Time: time.Date(2000, 1, day, 0, 0, 0, 0, time.UTC), Daily: true, Close: decimal.Must(closing)}
}

type rig struct {
	*testing.T
	*apptest.App
}

func newRig(t *testing.T) rig { return rig{t, apptest.New(t, New)} }

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) order(m market.OrdersMessage) { r.must(apptest.On(r.App, market.Orders).Send(m)) }

func (r rig) send(bars ...*market.Bar) {
	for _, b := range bars {
		r.must(apptest.On(r.App, market.Bars).Send(b))
	}
	r.must(apptest.Pipe(r.App, r.App, market.Moves))
}

// expect checks the results so far, in short.
func (r rig) expect(want ...string) {
	r.Helper()
	var got []string
	for _, m := range apptest.On(r.App, market.Results).Received() {
		switch m := m.(type) {
		case *market.Quote:
			got = append(got, fmt.Sprintf("%v %v %v %v %v", m.Symbol, m.Label, m.ChangePercent.Value, m.Listed, m.Subscribers))
		case *market.Trend:
			got = append(got, fmt.Sprintf("trend %d: %v %v, %d of %d", m.Time.Day(), m.Label, m.ChangePercent.Value, m.Counts.Total(), m.Members))
		}
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		r.Fatalf("got %q, want %q", got, want)
	}
}

func TestLabels(t *testing.T) {
	r := newRig(t)
	split, adjusted := bar("A", 5, "55"), []*market.Bar{bar("B", 1, "100"), bar("B", 2, "51")}
	split.Split = state.Some(decimal.Must("2"))
	adjusted[0].AdjustedClose, adjusted[1].AdjustedClose = state.Some(decimal.Must("25")), state.Some(decimal.Must("25.5"))
	r.send(bar("A", 1, "100"), bar("A", 2, "100.00"), bar("A", 3, "110"), bar("A", 3, "1"), bar("A", 2, "1"))
	r.Failover()
	r.send(split, bar("A", 6, "0"), bar("A", 7, "1"), adjusted[0], adjusted[1])
	r.expect("A first 0 true []", "A flat 0 true []", "A rise 10 true []", "A flat 0 true []", "A drop -100 true []", "A rise 0 true []", "B first 0 true []", "B rise 2 true []")
}

func TestFiltersChangeLive(t *testing.T) {
	r := newRig(t)
	desk := func(least string) *market.SetSubscriber {
		return &market.SetSubscriber{Subscriber: market.NamedFilter{Name: market.MustName("desk"), Filter: market.Filter{Bounds: market.Bounds{MinMove: decimal.Must(least)}}}}
	}
	r.order(&market.SetFilter{Filter: market.Filter{Symbols: []market.Symbol{market.MustSymbol("A")}, Bounds: market.Bounds{From: state.Some(bar("A", 2, "1").Time)}}})
	r.order(desk("10"))
	r.send(bar("A", 1, "100"), bar("B", 1, "100"), bar("A", 2, "109"), bar("B", 2, "90"))
	r.expect("A rise 9 true []", "B drop -10 false [desk]")
	r.order(desk("50"))
	r.send(bar("B", 3, "99"), bar("B", 4, "198"))
	r.expect("B rise 100 false [desk]")
	if apptest.On(r.App, market.Orders).Send(desk("-1")) == nil {
		t.Error("a negative threshold was taken")
	}
}

func TestATrendWaitsForItsMembersOrItsPatience(t *testing.T) {
	r := newRig(t)
	r.order(&market.SetFilter{Filter: market.Filter{Symbols: []market.Symbol{market.MustSymbol("NONE")}}})
	r.order(&market.SetGroup{Group: market.Grouping{Name: market.MustName("g"), Members: []market.Symbol{market.MustSymbol("A"), market.MustSymbol("B")}, Patience: time.Minute}})
	r.send(bar("A", 1, "100"), bar("A", 2, "110"), bar("A", 3, "110"), bar("A", 4, "55"))
	r.expect()
	r.Failover()
	r.send(bar("B", 1, "100"), bar("B", 3, "96"))
	r.expect("trend 1: first 0, 2 of 2", "trend 2: rise 10, 1 of 2", "trend 3: drop -2, 2 of 2")
	r.Advance(time.Minute)
	r.send(bar("B", 4, "1"))
	r.expect("trend 4: drop -50, 1 of 2")
}

func TestChangesAreExactAndTheLabellerAgrees(t *testing.T) {
	r, labeller, random := newRig(t), NewLabeller(market.Filter{}), rand.New(rand.NewPCG(1, 2))
	var before *big.Rat
	for day := range 20_000 {
		b := bar("A", day, "1")
		b.Close = decimal.New(1+random.Int64N(1<<random.IntN(20)), random.IntN(3))
		r.send(b)
		got, _ := apptest.On(r.App, market.Results).Received()[0].(*market.Quote)
		if want := labeller.OnBar(b).AppendJSON(nil); string(got.AppendJSON(nil)) != string(want) {
			t.Fatalf("the processor gives %s, and the labeller %s", got.AppendJSON(nil), want)
		}
		now := rational(b.Close)
		if before != nil && got.ChangePercent.Present {
			exact := new(big.Rat).Mul(new(big.Rat).Quo(new(big.Rat).Sub(now, before), before), big.NewRat(100, 1))
			off := exact.Sub(exact, rational(got.ChangePercent.Value))
			if off.Abs(off).Cmp(big.NewRat(1, 2_000_000)) > 0 || got.Label != labelOf(now.Cmp(before)) {
				t.Fatalf("from %v to %v: got %v, %v", before, now, got.Label, got.ChangePercent)
			}
		}
		before = now
	}
}

func TestEveryShardCanDeleteAGroup(t *testing.T) {
	r := rig{t, apptest.NewSharded(t, 3, New)}
	name := market.MustName("pair")
	members := []market.Symbol{market.MustSymbol("A"), market.MustSymbol("B")}
	r.order(&market.SetGroup{Group: market.Grouping{Name: name, Members: members, Patience: time.Hour}})
	r.send(bar("A", 1, "10"))
	results := apptest.On(r.App, market.Results)
	results.Discard()
	r.order(&market.DeleteGroup{Name: name})
	if trends := results.Discard(); trends != 1 {
		t.Errorf("got %d trends, want the one that was open", trends)
	}
}
