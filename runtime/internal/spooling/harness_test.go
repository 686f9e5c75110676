package spooling

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/transport/client"
)

const accounts = 16

// world is an app, and the senders that a test starts. Messages are numbered, and
// each has a note whose length follows from its number. The app's totals add those
// up, so they show which messages an account has had, and in what order.
type world struct {
	*testing.T
	ctx     context.Context
	group   *launch.Group
	program string
	node    *launch.Node // nil if the app is sharded
	app     string       // its addresses
	log     launchtest.Log
	read    chan error // gets the outcome of reading the totals
	lengths map[string][]int
}

func newWorld(t *testing.T, program string) *world {
	group, ctx := launchtest.NewGroup(t)
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	t.Cleanup(cancel)
	return &world{T: t, ctx: ctx, group: group, program: program}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatalf("%v\nthe senders logged:\n%s", err, &w.log)
	}
}

func (w *world) startNode() {
	var err error
	w.node, err = w.group.StartAlone(w.ctx, "keeper", w.TempDir(), w.program, "keeper", "--log-level=warn")
	w.must(err)
	w.app = w.node.Address
}

// newSpool returns the path of a folder that does not exist yet.
func (w *world) newSpool() string { return filepath.Join(w.TempDir(), "spool") }

func (w *world) copyOf(dir string) string {
	copied := w.newSpool()
	w.must(os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func (w *world) options(dir string) client.Options {
	return client.Options{Name: "edge", Spool: dir, Logger: slog.New(slog.NewTextHandler(&w.log, nil))}
}

func (w *world) dialWith(addresses string, options client.Options) tally.AddsSender {
	w.Helper()
	sender, err := tally.Adds.Dial(w.ctx, addresses, options)
	w.must(err)
	w.Cleanup(func() { _ = sender.Close(ended()) })
	return sender
}

func (w *world) dial(dir string) tally.AddsSender { return w.dialWith(w.app, w.options(dir)) }

func ended() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func account(number int) string { return fmt.Sprint("account-", number%accounts) }

func message(number int) *tally.Add {
	return &tally.Add{Account: account(number), Note: strings.Repeat("x", 1+number%251)}
}

// numbers returns those from first up to, and not including, end.
func numbers(first, end int) (all []int) {
	for number := first; number < end; number++ {
		all = append(all, number)
	}
	return all
}

func (w *world) send(sender tally.AddsSender, first, end int) {
	w.Helper()
	for _, number := range numbers(first, end) {
		w.must(sender.Send(w.ctx, message(number)))
	}
}

// deliver is a run of a sender that has the app in reach.
func (w *world) deliver(dir string, first, end int) {
	w.Helper()
	sender := w.dial(dir)
	w.send(sender, first, end)
	w.must(sender.Close(w.ctx))
}

// spoolOffline is a run of a sender whose link is down.
func (w *world) spoolOffline(dir string, first, end int) {
	w.Helper()
	nowhere, err := w.group.Addresses(1)
	w.must(err)
	sender := w.dialWith(nowhere[0], w.options(dir))
	w.send(sender, first, end)
	w.must(sender.Sync(w.ctx))
	w.expectError(sender.Close(ended()), "unacked messages stay in the spool")
}

func (w *world) expectError(err error, want string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		w.Fatalf("got error %v, want one with %q", err, want)
	}
}

func (w *world) expectLog(want string) {
	w.Helper()
	if !strings.Contains(w.log.String(), want) {
		w.Errorf("the senders did not log %q:\n%s", want, &w.log)
	}
}

// startReading reads the app's totals, until each account has had a message with no note.
func (w *world) startReading() {
	totals, err := tally.Totals.Subscribe(w.ctx, w.app, client.Options{})
	w.must(err)
	w.lengths = map[string][]int{}
	w.read = make(chan error, 1)
	go func() {
		defer totals.Close()
		w.read <- w.readTotals(totals)
	}()
}

func (w *world) readTotals(totals tally.TotalsSubscriber) error {
	sums := map[string]uint64{}
	for open := accounts; open > 0; {
		m, err := totals.Next(w.ctx)
		if err != nil {
			return err
		}
		totals.Ack()
		total := m.(*tally.Total)
		if total.Notes == sums[total.Account] {
			open--
			continue
		}
		w.lengths[total.Account] = append(w.lengths[total.Account], int(total.Notes-sums[total.Account]))
		sums[total.Account] = total.Notes
	}
	return nil
}

// effects returns the lengths of the notes that each account has had, in order.
func (w *world) effects() map[string][]int {
	if w.read == nil {
		w.startReading()
	}
	ending := w.dialWith(w.app, client.Options{})
	for number := range accounts {
		w.must(ending.Send(w.ctx, &tally.Add{Account: account(number)}))
	}
	w.must(ending.Close(w.ctx))
	w.must(<-w.read)
	return w.lengths
}

// expect checks that the app has had exactly some messages, in order. It may be called once.
func (w *world) expect(sent ...[]int) {
	w.Helper()
	want := map[string][]int{}
	for _, number := range slices.Concat(sent...) {
		want[account(number)] = append(want[account(number)], len(message(number).Note))
	}
	got := w.effects()
	for number := range accounts {
		name := account(number)
		if !slices.Equal(got[name], want[name]) {
			w.Fatalf("%s has had %v, want %v", name, got[name], want[name])
		}
	}
}
