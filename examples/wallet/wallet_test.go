package wallet_test

import (
	"errors"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/examples/wallet"
	"github.com/tandem-platform/tandem/examples/wallet/risk"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/apptest"
	"github.com/tandem-platform/tandem/runtime/state"
)

// Of two shards, ann is on one and abc on the other.
func newWallet(t *testing.T) (*apptest.App, apptest.Port[wallet.RequestsMessage]) {
	a := apptest.NewSharded(t, 2, func() app.Handlers { return wallet.New("") })
	apptest.Link(a, apptest.New(t, risk.New), wallet.Screenings)
	for _, name := range []string{"ann", "abc"} {
		must(t, apptest.On(a, wallet.Deposits).Send(&wallet.Deposit{Account: name, Amount: 500_000}))
	}
	return a, apptest.On(a, wallet.Requests)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectBalance(t *testing.T, a *apptest.App, account string, want wallet.Balance) {
	t.Helper()
	var got wallet.Balance
	must(t, apptest.On(a, wallet.Requests).Call(&wallet.GetBalance{Account: account}, &got))
	if got != want {
		t.Errorf("%s has %+v, want %+v", account, got, want)
	}
}

func expectError[E error](t *testing.T, err error) {
	t.Helper()
	if found, ok := errors.AsType[E](err); !ok {
		t.Fatalf("got %v, want a %T", err, found)
	}
}

func TestATransferCrossesShardsOrComesBack(t *testing.T) {
	a, requests := newWallet(t)
	for range 2 {
		must(t, requests.WithKey("rent").Call(&wallet.Transfer{From: "ann", To: "abc", Amount: 100}, nil))
		a.Failover()
	}
	expectError[*wallet.UnknownAccount](t, requests.Call(&wallet.Transfer{From: "ann", To: "nobody", Amount: 1}, nil))
	err := requests.Call(&wallet.Transfer{From: "ann", To: "abc", Amount: 500_000}, nil)
	expectError[*wallet.InsufficientFunds](t, err)
	short, _ := errors.AsType[*wallet.InsufficientFunds](err)
	expectBalance(t, a, "ann", wallet.Balance{Available: short.Available})
	expectBalance(t, a, "ann", wallet.Balance{Available: 499_900})
	expectBalance(t, a, "abc", wallet.Balance{Available: 500_100})
}

func TestAHoldExpiresUnlessItIsReleased(t *testing.T) {
	a, requests := newWallet(t)
	must(t, requests.Call(&wallet.PlaceHold{Account: "ann", Hold: "taxi", Amount: 10}, nil))
	must(t, requests.Call(&wallet.PlaceHold{Account: "ann", Hold: "hotel", Amount: 200, Lasts: state.Some(time.Hour)}, nil))
	expectError[*wallet.HoldExists](t, requests.Call(&wallet.PlaceHold{Account: "ann", Hold: "taxi", Amount: 5}, nil))
	a.Advance(15 * time.Minute)
	expectBalance(t, a, "ann", wallet.Balance{Available: 499_800, Held: 200})
	must(t, requests.Call(&wallet.ReleaseHold{Account: "ann", Hold: "hotel"}, nil))
	a.Advance(time.Hour)
	expectBalance(t, a, "ann", wallet.Balance{Available: 500_000})
}

func TestAPayoutOutlastsTheBanksTroubleAndAFailover(t *testing.T) {
	a, requests := newWallet(t)
	ids := map[string]bool{}
	apptest.Stub(a, func(e app.Effect, _ *wallet.PayBank) (*wallet.Paid, error) {
		ids[e.ID] = true
		if e.Attempt < 4 {
			return nil, errors.New("the bank is down")
		}
		return &wallet.Paid{Reference: "r1"}, nil
	})
	pending := requests.Begin(&wallet.Payout{Account: "ann", Amount: 100, Iban: "NL01"})
	expectBalance(t, a, "ann", wallet.Balance{Available: 499_900, Leaving: 100})
	a.Failover()
	a.Advance(time.Second)
	var paid wallet.Paid
	if err := pending.Result(&paid); err != nil || paid.Reference != "r1" || len(ids) != 1 {
		t.Errorf("got %+v and error %v, with the ids %v", paid, err, ids)
	}
	expectBalance(t, a, "ann", wallet.Balance{Available: 499_900})
}

func TestMoneyComesBackOnlyIfItIsKnownNotToHaveLeft(t *testing.T) {
	a, requests := newWallet(t)
	apptest.Stub(a, func(_ app.Effect, m *wallet.PayBank) (*wallet.Paid, error) {
		if m.Iban == "XX" {
			return nil, new(wallet.BankRefused)
		}
		return nil, errors.New("the bank is down")
	})
	expectError[*wallet.Declined](t, requests.Call(&wallet.Payout{Account: "ann", Amount: risk.DailyLimit + 1, Iban: "NL01"}, nil))
	expectError[*wallet.BankRefused](t, requests.Call(&wallet.Payout{Account: "ann", Amount: 1, Iban: "XX"}, nil))
	pending := requests.Begin(&wallet.Payout{Account: "ann", Amount: 100, Iban: "NL01"})
	a.Advance(24 * time.Hour)
	if err := pending.Result(nil); !errors.Is(err, app.ErrUnanswered) {
		t.Errorf("got %v", err)
	}
	expectBalance(t, a, "ann", wallet.Balance{Available: 499_900, Leaving: 100})
}
