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
}

// New returns a bank that has paid nothing.
func New() *Bank { return &Bank{random: rand.New(rand.NewPCG(1, 2)), payments: map[string]Payment{}} }

func (b *Bank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := r.Header.Get("Idempotency-Key")
	iban := r.FormValue("iban")
	amount, err := strconv.ParseInt(r.FormValue("amount"), 10, 64)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch luck := b.random.IntN(6); {
	case luck == 0:
		w.WriteHeader(http.StatusServiceUnavailable)
	case err != nil, strings.HasPrefix(iban, "XX"):
		w.WriteHeader(http.StatusUnprocessableEntity)
		fmt.Fprint(w, "there is no such account")
	case luck == 1:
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
