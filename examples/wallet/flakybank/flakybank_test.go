package flakybank

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestEveryPaymentIsMadeOnceAfterAFewFailuresAtMost(t *testing.T) {
	const payments = 5000
	bank := New()
	longest := 0
	for key := range payments {
		for failures := 0; ; failures++ {
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/?iban=NL&amount=1", http.NoBody)
			request.Header.Set("Idempotency-Key", fmt.Sprint(key))
			response := httptest.NewRecorder()
			bank.ServeHTTP(response, request)
			if response.Code == http.StatusOK {
				longest = max(longest, failures)
				break
			}
		}
	}
	if made := len(bank.Payments()); made != payments || longest != maxFailures {
		t.Errorf("it made %d payments, after up to %d failures each; want %d and %d", made, longest, payments, maxFailures)
	}
}
