package gateway_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/launch"
	"github.com/tandem-platform/tandem/apps/launch/launchtest"
	"github.com/tandem-platform/tandem/runtime/internal/gateway/till"
	"github.com/tandem-platform/tandem/transport/client"
)

// The engine's tests move the clock, to show that the same holds a day later.
func TestAFullMemoryForKeysRefusesOnlyNewKeys(t *testing.T) {
	program := launchtest.Build(t, "./till/node")
	dir := t.TempDir()
	var log launchtest.Log
	group, ctx := launch.NewGroup(t.Context(), &log)
	t.Cleanup(group.Close)
	s := startSiteIn(ctx, t, group, dir, program)
	s.ask(primary, deposit, `{"amount":5}`, key, "early").is(200, `{"amount":5}`)

	orders, err := till.Orders.Connect(ctx, s.Addresses(), client.Options{})
	must(t, err)
	defer orders.Close()
	large := &till.Receipt{Image: make([]byte, 1<<20)}
	for i := range 256 {
		_, err = orders.WithKey(fmt.Sprint("large-", i)).Receipt(ctx, large)
		must(t, err)
	}
	_, err = orders.WithKey("one more").Receipt(ctx, large)
	if !errors.Is(err, client.ErrBusy) {
		t.Fatalf("with the memory full, a new key gets error %v", err)
	}

	balance := 5
	check := func(node int) {
		s.ask(node, deposit, `{"amount":100}`, key, "new").has(429, "no room to remember another idempotency key")
		s.ask(node, deposit, `{"amount":5}`, key, "early").is(200, `{"amount":5}`)
		s.ask(node, deposit, `{"amount":1}`).is(200, fmt.Sprintf(`{"amount":%d}`, balance+1))
		for range 2 {
			s.ask(node, deposit, `{"amount":1}`, key, fmt.Sprint("tandem-retry:", balance)).is(200, fmt.Sprintf(`{"amount":%d}`, balance+2))
		}
		_, err := orders.Deposit(ctx, &till.Deposit{Amount: 1})
		must(t, err)
		balance += 3
	}
	check(primary)
	leader, follower, err := s.Roles(ctx)
	must(t, err)
	leader.Kill()
	check(slices.Index(s.Pair[:], follower))
	if !strings.Contains(log.String(), "calls with new idempotency keys are refused") {
		t.Errorf("the log does not say that keys are refused:\n%s", &log)
	}
}
