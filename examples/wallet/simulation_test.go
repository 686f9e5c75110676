package wallet_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/examples/wallet"
	"github.com/tandem-platform/tandem/examples/wallet/flakybank"
	"github.com/tandem-platform/tandem/examples/wallet/risk"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/simtest"
	"github.com/tandem-platform/tandem/runtime/state"
)

var names = []string{"ann", "abc", "bob", "eve"}

func TestSimulation(t *testing.T) {
	simtest.Run(t, func(s *simtest.Sim) {
		bank := flakybank.New()
		w := simtest.NewSharded(s, 2, func() app.Handlers {
			return app.Join(new(wallet.Wallet), wallet.NewBank("http://bank", inMemory{bank}))
		})
		simtest.Link(w, simtest.New(s, risk.New), wallet.Screenings)
		requests := simtest.On(w, wallet.Requests)
		want := map[string]int64{}
		for _, name := range names {
			s.Must(simtest.On(w, wallet.Deposits).Call(&wallet.Deposit{Account: name, Amount: 1000}, nil))
			want[name] = 1000
		}

		var paid int64
		s.Storm(func() {
			from, to, amount := simtest.OneOf(s, names...), simtest.OneOf(s, names...), 1+s.Rand().Int64N(300)
			switch s.Rand().IntN(5) {
			case 0:
				if succeeds(s, requests.Call(&wallet.Payout{Account: from, Amount: amount/10 + 1, Iban: "NL01"}, nil)) {
					want[from] -= amount/10 + 1
					paid += amount/10 + 1
				}
			case 1:
				succeeds(s, requests.Call(&wallet.PlaceHold{Account: from, Hold: to, Amount: amount, Lasts: state.Some(time.Second)}, nil))
			case 2:
				s.Must(requests.Call(&wallet.ReleaseHold{Account: from, Hold: to}, nil))
			default:
				if succeeds(s, requests.Call(&wallet.Transfer{From: from, To: to, Amount: amount}, nil)) {
					want[from] -= amount
					want[to] += amount
				}
			}
		})
		s.Advance(time.Minute) // which ends every hold

		for _, name := range names {
			var got wallet.Balance
			s.Must(requests.Call(&wallet.GetBalance{Account: name}, &got))
			if got != (wallet.Balance{Available: want[name]}) {
				s.Failf("%q has %+v, and should have %d available", name, got, want[name])
			}
		}
		for _, payment := range bank.Payments() {
			paid -= payment.Amount
		}
		if paid != 0 {
			s.Failf("the bank has paid %d more than the wallet's callers were told", -paid)
		}
	})
}

// succeeds fails the run for any error but the refusals that the workload can earn.
func succeeds(s *simtest.Sim, err error) bool {
	if !errors.As(err, new(*wallet.InsufficientFunds)) && !errors.As(err, new(*wallet.HoldExists)) {
		s.Must(err)
	}
	return err == nil
}

// inMemory is an http.RoundTripper that needs no socket.
type inMemory struct{ server http.Handler }

func (m inMemory) RoundTrip(request *http.Request) (*http.Response, error) {
	response := httptest.NewRecorder()
	m.server.ServeHTTP(response, request)
	return response.Result(), nil
}
