package wallet_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/examples/wallet"
	"github.com/tandem-platform/tandem/examples/wallet/flakybank"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/inspect"
	"github.com/tandem-platform/tandem/runtime/reshard"
	"github.com/tandem-platform/tandem/runtime/state"
	"github.com/tandem-platform/tandem/transport/client"
)

var rounds = flag.Int("rounds", 1, "how many times to kill every node, and reshard")

const (
	accounts = 40
	opening  = 50_000
	callers  = 32
)

// books are what the callers have been told.
type books struct {
	t        *testing.T
	requests wallet.RequestsCaller
	answered atomic.Int64

	mutex    sync.Mutex
	balances [accounts]int64
	paid     map[string]flakybank.Payment // by reference
}

// system is the wallet on two shards, with its risk app and its bank.
type system struct {
	t      *testing.T
	ctx    context.Context
	bank   *flakybank.Bank
	shards launch.Shards // with any spare ones
	pairs  launch.Shards // those, and the risk app's
	books  *books
}

func startSystem(t *testing.T, program string, spares int) *system {
	s := &system{t: t, bank: flakybank.New()}
	server := httptest.NewServer(s.bank)
	t.Cleanup(server.Close)
	t.Setenv("BANK_URL", server.URL)
	dir := t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	ctx, cancel := context.WithTimeout(ctx, time.Duration(*rounds)*4*time.Minute)
	t.Cleanup(cancel)
	s.ctx = ctx
	risk, err := group.NewPair("risk", dir, launchtest.Build(t, "./risk/node"), "--log-level=error")
	must(t, err)
	s.shards, err = group.NewShards("wallet", dir, 2, spares, program, "--log-level=error", "--call=screenings="+risk.Addresses())
	must(t, err)
	s.pairs = append(slices.Clone(s.shards), risk)
	must(t, s.pairs.Start(ctx))
	s.books = openBooks(ctx, t, s.shards[0].Addresses())
	return s
}

func (s *system) startLoad() (stop func()) {
	var load sync.WaitGroup
	var over atomic.Bool
	for caller := range uint64(callers) {
		load.Go(func() {
			random := rand.New(rand.NewPCG(caller, 0))
			for n := 0; !over.Load() && !s.t.Failed(); n++ {
				s.books.call(s.ctx, random, fmt.Sprint(caller, "-", n))
			}
		})
	}
	return func() {
		over.Store(true)
		load.Wait()
	}
}

func (s *system) audit() {
	s.books.audit(s.ctx, s.bank)
	for _, pair := range s.pairs {
		must(s.t, pair.Compare(s.ctx))
		must(s.t, pair[0].Await(s.ctx, func(s admin.Status) bool { return s.Effects+s.WaitingCallers == 0 && s.DeadLettersWaiting == 0 }))
	}
	s.t.Logf("%d calls were answered, and the bank made %d payments", s.books.answered.Load(), len(s.books.paid))
}

func TestMoneyAddsUpThroughKillsReshardsAndAFlakyBank(t *testing.T) {
	s := startSystem(t, launchtest.Build(t, "./node"), 1)
	stop := s.startLoad()
	defer stop()
	for round := range *rounds {
		for _, pair := range s.pairs {
			for range 2 { // so each of its nodes
				s.books.awaitProgress(s.ctx)
				primary, _, err := pair.Roles(s.ctx)
				must(t, err)
				primary.Kill()
				must(t, primary.Start())
			}
		}
		for _, count := range []int{3, 2 - round%2} {
			s.books.awaitProgress(s.ctx)
			_, err := reshard.Run(s.ctx, s.shards[:count].Addresses(), reshard.Options{})
			must(t, err)
		}
	}
	s.books.awaitProgress(s.ctx)
	stop()
	s.audit()
	checkTrace(s.ctx, t, s.books, s.pairs)
}

func name(account int) string { return fmt.Sprint("account-", account) }

func openBooks(ctx context.Context, t *testing.T, addresses string) *books {
	deposits, err := wallet.Deposits.Dial(ctx, addresses, client.Options{})
	must(t, err)
	b := &books{t: t, paid: map[string]flakybank.Payment{}}
	for account := range accounts {
		b.balances[account] = opening
		must(t, deposits.Send(ctx, &wallet.Deposit{Account: name(account), Amount: opening}))
	}
	must(t, deposits.Close(ctx))
	b.requests, err = wallet.Requests.Connect(ctx, addresses, client.Options{})
	must(t, err)
	t.Cleanup(b.requests.Close)
	return b
}

func (b *books) awaitProgress(ctx context.Context) {
	goal := b.answered.Load() + 4*callers
	must(b.t, launch.Until(ctx, "more answers", func() bool { return b.answered.Load() > goal || b.t.Failed() }))
}

// call makes one call, with no retry of its own.
func (b *books) call(ctx context.Context, random *rand.Rand, id string) {
	from, to := random.IntN(accounts), random.IntN(accounts+1) // the last does not exist
	amount := 1 + random.Int64N(20)
	var err error
	switch random.IntN(5) {
	case 0:
		_, err = b.requests.PlaceHold(ctx, &wallet.PlaceHold{Account: name(from), Hold: id, Amount: amount, Lasts: state.Some(time.Second)})
	case 1, 2:
		err = b.payOut(ctx, b.requests, from, flakybank.Payment{IBAN: []string{"NL", "NL", "NL", "XX"}[random.IntN(4)] + id, Amount: amount})
	default:
		err = b.requests.Transfer(ctx, &wallet.Transfer{From: name(from), To: name(to), Amount: amount})
		if err == nil {
			b.mutex.Lock()
			b.balances[from] -= amount
			b.balances[to] += amount
			b.mutex.Unlock()
		}
	}
	if refusal, refused := errors.AsType[*client.Failure](err); err != nil && (!refused || refusal.Type == 0) {
		b.t.Errorf("call %s got %v, which is no final answer", id, err)
	}
	b.answered.Add(1)
}

func (b *books) payOut(ctx context.Context, requests wallet.RequestsCaller, from int, payment flakybank.Payment) error {
	paid, err := requests.Payout(ctx, &wallet.Payout{Account: name(from), Amount: payment.Amount, Iban: payment.IBAN})
	if err == nil {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.balances[from] -= payment.Amount
		b.paid[paid.Reference] = payment
	}
	return err
}

// audit demands that the bank has made just the payments that callers were told of, and that each account has just what they leave.
func (b *books) audit(ctx context.Context, bank *flakybank.Bank) {
	if made := bank.Payments(); !maps.Equal(made, b.paid) || len(made) == 0 {
		b.t.Errorf("the bank has made %d payments, and callers were told of %d", len(made), len(b.paid))
	}
	for account, want := range b.balances {
		var got *wallet.Balance
		must(b.t, launch.Await(ctx, "the holds to expire", func(ctx context.Context) (err error) {
			got, err = b.requests.GetBalance(ctx, &wallet.GetBalance{Account: name(account)})
			if err == nil && got.Held != 0 {
				err = fmt.Errorf("%d are held", got.Held)
			}
			return err
		}))
		if *got != (wallet.Balance{Available: want}) {
			b.t.Errorf("%s has %+v, want %d", name(account), *got, want)
		}
	}
}

func checkTrace(ctx context.Context, t *testing.T, b *books, pairs launch.Shards) {
	start := time.Now().UTC().Format(time.RFC3339Nano)
	must(t, b.payOut(ctx, b.requests.WithKey("traced"), 0, flakybank.Payment{IBAN: "NL", Amount: 1}))
	var folders []inspect.Folder
	for _, pair := range slices.Backward(pairs) {
		primary, _, err := pair.Roles(ctx)
		must(t, err)
		folders = append(folders, inspect.Folder{Dir: primary.Dir, Unstable: true})
	}
	var trace strings.Builder
	must(t, inspect.Trace(ctx, &trace, folders, "traced", start))
	rest := trace.String()
	for _, want := range []string{`"key":"traced","type":"Payout"`, `"caller":"wallet","type":"Screen"`, `"kind":"answer"`, `"attempt":1`, `"type":"Paid"`, `"kind":"reply"`} {
		_, after, found := strings.Cut(rest, want)
		if rest = after; !found {
			t.Fatalf("the trace lacks %s:\n%s", want, &trace)
		}
	}
}
