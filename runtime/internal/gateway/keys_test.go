package gateway_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/till"
	"github.com/tandem-platform/tandem/transport/client"
)

// buildLater builds a node whose clock is 23 hours ahead.
func buildLater(t *testing.T) string {
	const now, later = "Wall() time.Time        { return time.Now() }", "Wall() time.Time { return time.Now().Add(23 * time.Hour) }"
	original, err := filepath.Abs("../host/host.go")
	must(t, err)
	source, err := os.ReadFile(original)
	must(t, err)
	if !strings.Contains(string(source), now) {
		t.Fatalf("%s no longer has the clock", original)
	}
	dir := t.TempDir()
	changed := filepath.Join(dir, "host.go")
	must(t, os.WriteFile(changed, []byte(strings.Replace(string(source), now, later, 1)), 0o600))
	overlay := filepath.Join(dir, "overlay.json")
	must(t, os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, original, changed), 0o600))
	program := filepath.Join(dir, "later.exe")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-w", "-overlay", overlay, "-o", program, "../../../internal/testapps/till/node").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

// The backup's clock is ahead, so after the failover the keys are 23 hours old.
func TestAFullMemoryForKeysRefusesOnlyNewKeys(t *testing.T) {
	programs := [2]string{launchtest.Build(t, "../../../internal/testapps/till/node"), buildLater(t)}
	dir := t.TempDir()
	var log launchtest.Log
	group, ctx := launch.NewGroup(t.Context(), &log)
	t.Cleanup(group.Close)
	s := startSiteIn(ctx, t, group, dir, programs)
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
		s.ask(node, deposit, `{"amount":100}`, key, "new").has(429, "the memory for idempotency keys is full")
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
