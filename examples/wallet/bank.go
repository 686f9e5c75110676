package wallet

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tandem-platform/tandem/runtime/app"
)

// Bank pays money out, over HTTP.
type Bank struct {
	url    string
	client *http.Client
}

// NewBank returns the bank at a URL.
func NewBank(url string, transport http.RoundTripper) *Bank {
	return &Bank{url, &http.Client{Transport: transport}}
}

// Pay runs off the engine, and may block. It is tried again after any error but one of the model's.
//
//tandem:effect concurrency=64 timeout=5s attempts=100 backoff=20ms
func (b *Bank) Pay(ctx context.Context, e app.Effect, m *PayBank) (*Paid, error) {
	form := url.Values{"iban": {m.Iban}, "amount": {fmt.Sprint(m.Amount)}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.url, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Idempotency-Key", e.ID)
	if e.TraceParent != "" {
		request.Header.Set("Traceparent", e.TraceParent)
	}
	response, err := b.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<10))
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode == http.StatusUnprocessableEntity:
		return nil, &BankRefused{Reason: string(body)}
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("the bank has answered %s", response.Status)
	}
	return &Paid{Reference: string(body)}, nil
}
