package host_test

import (
	"bytes"
	"cmp"
	"log/slog"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/backup"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/session"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

// These tests are the table in docs/backup.md of what happens after a restore.

func (n *testNode) backUp() []byte {
	var file bytes.Buffer
	_, err := backup.Write(bounded(n.t), &file, n.Dir, "")
	must(n.t, err)
	return file.Bytes()
}

// restore replaces a node with one at the same address that has a backup's data.
func (n *testNode) restore(file []byte) {
	n.stop()
	n.Dir = n.t.TempDir()
	_, err := backup.Restore(bounded(n.t), bytes.NewReader(file), "backup", n.Dir, "")
	must(n.t, err)
	n.start().awaitRole(admin.Primary)
}

// depositAs sends deposits under a name, and waits for their acks.
func (n *testNode) depositAs(name string, count int) (resumed uint64) {
	orders := dial(n.t, n.address, name)
	deposit(n.t, orders, count)
	must(n.t, orders.Close(bounded(n.t)))
	return orders.Resume()
}

// awaitTrimmed waits until a stable record says that all of a channel has been acked.
func (n *testNode) awaitTrimmed(channel string) {
	n.t.Helper()
	await(n.t, "the trimming of "+channel, func() bool {
		s := n.status()
		return s.Role == admin.Primary && s.OutboxMessages[channel] == 0 && s.Stable == s.Record
	})
}

func TestSendersAndOutboxesAfterARestore(t *testing.T) {
	n := newNode(t, false).start()
	n.depositAs("till", 3)
	entries := subscribe(t, n.address, client.Options{})
	expectResults(t, entries, 1, 3)
	entries.Ack()
	must(t, entries.Close())
	n.awaitTrimmed("entries")
	n.depositAs("till", 2)
	known := dial(t, n.address, "known")
	file := n.backUp()

	running := dial(t, n.address, "till")
	deposit(t, running, 4)
	must(t, running.Flush(bounded(t)))
	entries = subscribe(t, n.address, client.Options{})
	expectResults(t, entries, 4, 9)
	entries.Ack()
	must(t, entries.Close())
	n.awaitTrimmed("entries")

	n.restore(file)
	for want, sender := range map[string]ledger.OrdersSender{"another cluster": known, "restored from a backup": running} {
		order := &ledger.Order{Action: ledger.ActionDeposit, Amount: 100}
		expectError(t, cmp.Or(sender.Send(bounded(t), order), sender.Flush(bounded(t))), want)
	}
	if resumed := n.depositAs("till", 4); resumed != 5 {
		t.Errorf("the sender resumed at %d", resumed)
	}
	expectResults(t, subscribe(t, n.address, client.Options{}), 4, 9)
}

func TestKeysTimersAndDeadLettersAfterARestore(t *testing.T) {
	n := newNode(t, false).start()
	bump := func(key string, want uint64) {
		t.Helper()
		calls, err := ledger.Calls.Connect(bounded(t), n.address, client.Options{})
		must(t, err)
		defer calls.Close()
		if got, err := calls.WithKey(key).Bump(bounded(t), &ledger.Bump{}); err != nil || got.Count != want {
			t.Fatalf("key %s: got %v, error %v; want %d", key, got, err, want)
		}
	}
	bump("before", 1)
	orders := dial(t, n.address, "")
	must(t, orders.Send(bounded(t), &ledger.Order{Action: ledger.ActionPoison}))
	must(t, orders.Send(bounded(t), &ledger.Order{Action: ledger.ActionRemind, Number: 7, Amount: 5}))
	must(t, orders.Close(bounded(t)))
	file := n.backUp()
	bump("after", 2)
	await(t, "the timer", func() bool { return n.status().TimersFired == 1 })

	n.restore(file)
	bump("before", 1)
	bump("new", 2)
	bump("after", 3)
	reminders, err := ledger.Reminders.Subscribe(bounded(t), n.address, client.Options{})
	must(t, err)
	defer reminders.Close()
	if m, err := reminders.Next(bounded(t)); err != nil || m.(*ledger.Reminder).Number != 7 {
		t.Errorf("got reminder %v, error %v", m, err)
	}
	if s := n.status(); s.DeadLettersWaiting != 1 || s.Timers != 0 || s.OutboxMessages["reminders"] != 1 {
		t.Errorf("the status is %+v", s)
	}
}

// An operator who has restored to the wrong moment restores again, from the same backup.
func TestASubscriberTakesAllThatIsNewAfterEachRestore(t *testing.T) {
	n := newNode(t, false).start()
	n.depositAs("", 2)
	file := n.backUp()
	var stored transport.Position
	for range 3 {
		n.depositAs("", 3)
		var log launchtest.Log
		entries := subscribe(t, n.address, client.Options{After: stored, Logger: slog.New(slog.NewTextHandler(&log, nil))})
		if stored.Seq == 0 {
			expectResults(t, entries, 1, 5)
		} else if expectResults(t, entries, 3, 5); !strings.Contains(log.String(), "has lost history") {
			t.Errorf("the subscriber has logged %q", &log)
		}
		stored = entries.Position()
		must(t, entries.Close())
		n.restore(file)
	}
}

// newChain returns an app, and another that handles what it forwards.
func newChain(t *testing.T) (up, down *testNode) {
	up, down = newNode(t, false), newNode(t, false)
	down.Bind = func() glue.Binding { return new(ledger.Echo).Bind() }
	down.Upstreams = []session.Upstream{{Channel: "forwarded", Addresses: []string{up.address}}}
	return up.start(), down
}

func TestADownstreamAppHandlesARestoredOutboxAgain(t *testing.T) {
	up, down := newChain(t)
	up.depositAs("", 2)
	file := up.backUp()
	entries := subscribe(t, down.start().address, client.Options{})
	expectResults(t, entries, 1, 2)
	up.restore(file)
	up.depositAs("", 1)
	expectResults(t, entries, 1, 3)
}

func TestARestoredAppLogsWhatItsUpstreamNoLongerHas(t *testing.T) {
	up, down := newChain(t)
	down.start()
	up.depositAs("", 2)
	up.awaitTrimmed("forwarded")
	file := down.backUp()
	up.depositAs("", 2)
	up.awaitTrimmed("forwarded")
	down.stop()
	up.depositAs("", 1)

	down.restore(file)
	entries := subscribe(t, down.address, client.Options{})
	expectResults(t, entries, 1, 2)
	expectResults(t, entries, 5, 5)
	down.awaitLog("messages are missing")
}

func TestEitherFolderOfAStoppedPairBacksUpAllThatWasAcked(t *testing.T) {
	for name, stop := range map[string]func(primary, second *testNode){
		"backup first":  func(primary, second *testNode) { second.stop(); primary.stop() },
		"primary first": func(primary, second *testNode) { primary.stop(); second.stop() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, b, _ := newPair(t, false)
			a.start().awaitRole(admin.Primary)
			b.start().awaitRole(admin.Backup)
			a.depositAs("till", 3)
			stop(a, b)
			for _, file := range [][]byte{a.backUp(), b.backUp()} {
				restored := newNode(t, false).start()
				if restored.restore(file); restored.depositAs("till", 0) != 3 {
					t.Error("a backup lacks deposits that were acked")
				}
			}
		})
	}
}
