// Package flakybank stands in for a bank. It fails a third of its calls, half of those after it has paid.
package flakybank

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// The bank fails one payment at most this often. An effect's pauses double, so without a limit
// about one payout in four million would fail for longer than the wallet keeps its caller waiting.
const maxFailures = 5

// Payment is one that the bank has made.
type Payment struct {
	IBAN   string
	Amount int64
}

// Bank is an http.Handler, which pays once for each Idempotency-Key.
type Bank struct {
	mutex    sync.Mutex
	random   *rand.Rand
	payments map[string]Payment // by key
	calls    map[string]int     // by key
}

// New returns a bank that has paid nothing.
func New() *Bank {
	return &Bank{random: rand.New(rand.NewPCG(1, 2)), payments: map[string]Payment{}, calls: map[string]int{}}
}

func (b *Bank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := r.Header.Get("Idempotency-Key")
	iban := r.FormValue("iban")
	amount, err := strconv.ParseInt(r.FormValue("amount"), 10, 64)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.calls[key]++
	fails := b.calls[key] <= maxFailures && b.random.IntN(3) == 0
	switch {
	case fails && b.random.IntN(2) == 0:
		w.WriteHeader(http.StatusServiceUnavailable)
	case err != nil, strings.HasPrefix(iban, "XX"):
		w.WriteHeader(http.StatusUnprocessableEntity)
		fmt.Fprint(w, "there is no such account")
	case fails:
		b.payments[key] = Payment{iban, amount}
		w.WriteHeader(http.StatusBadGateway)
	default:
		b.payments[key] = Payment{iban, amount}
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(w, key)
	}
}

// Payments returns those that have been made, by their references.
func (b *Bank) Payments() map[string]Payment {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return maps.Clone(b.payments)
}
