package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/bank"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/transport/client"
)

// TestMain lets the test's own program run as either of package bank's apps, or as tandem.
func TestMain(m *testing.M) {
	launchtest.Main(m, func() {
		os.Args = os.Args[1:]
		switch os.Args[0] {
		case "bank":
			app.Main(func() *bank.Bank { return new(bank.Bank) })
		case "clearing":
			app.Main(func() *bank.Clearing { return new(bank.Clearing) })
		default:
			main()
		}
	})
}

// self is the test's program, found before any test changes the working folder.
var self, _ = os.Executable()

var quietClient = client.Options{Logger: slog.New(slog.DiscardHandler)}

// system is a bank of two shards and a clearing house, each a pair of processes.
type system struct {
	t     *testing.T
	ctx   context.Context
	group *launch.Group
	log   launchtest.Log
	dir   string

	isRestored bool

	shards   launch.Shards
	spare    launch.Pair
	clearing launch.Pair
	// flags are what each pair starts with, besides its own addresses.
	flags map[launch.Pair][]string
}

// newSystem chooses addresses, and starts nothing.
func newSystem(t *testing.T) *system {
	s := &system{t: t, dir: t.TempDir()}
	s.group, s.ctx = launch.NewGroup(t.Context(), io.MultiWriter(&s.log, t.Output()))
	t.Cleanup(s.group.Close)
	// These tests are not of timeouts, and the machine may be busy.
	const timeout = "--timeout=5s"
	shards, err := s.group.NewShards("bank", s.dir, 2, 1, self, "bank", timeout)
	must(t, err)
	s.shards = shards[:2]
	s.spare = shards[2]
	s.clearing, err = s.group.NewPair("clearing", s.dir, self, "clearing", timeout)
	must(t, err)
	s.subscribeTo(s)
	return s
}

// subscribeTo gives the system the --subscribe flags that lead to another's apps, or to its own.
func (s *system) subscribeTo(feeder *system) {
	s.flags = map[launch.Pair][]string{s.clearing: {"--subscribe=wires=" + feeder.shards[0].Addresses()}}
	for _, pair := range []launch.Pair{s.shards[0], s.shards[1], s.spare} {
		s.flags[pair] = []string{"--subscribe=credits=" + feeder.shards[0].Addresses(), "--subscribe=settlements=" + feeder.clearing.Addresses()}
	}
}

func (s *system) pairs() []launch.Pair { return []launch.Pair{s.shards[0], s.shards[1], s.clearing} }

// start starts some pairs, or all but the spare, and waits until they are in sync.
func (s *system) start(pairs ...launch.Pair) *system {
	s.t.Helper()
	if len(pairs) == 0 {
		pairs = s.pairs()
	}
	for i, role := range []admin.Role{admin.Primary, admin.Backup} {
		for _, pair := range pairs {
			flags := s.flags[pair]
			if role == admin.Primary && !s.isRestored {
				flags = append([]string{"--bootstrap"}, flags...)
			}
			must(s.t, pair[i].Start(flags...))
		}
		for _, pair := range pairs {
			must(s.t, pair[i].Await(s.ctx, func(status admin.Status) bool { return status.Role == role }))
		}
	}
	return s
}

func kill(pairs ...launch.Pair) {
	for _, pair := range pairs {
		pair[1].Kill()
		pair[0].Kill()
	}
}

func (s *system) awaitLog(text string) {
	s.t.Helper()
	must(s.t, launch.Until(s.ctx, "a log of "+text, func() bool { return strings.Contains(s.log.String(), text) }))
}

// adminFlag is the flag of "tandem backup" for one app's shards.
func adminFlag(shards ...launch.Pair) string {
	var pairs []string
	for _, pair := range shards {
		pairs = append(pairs, pair[0].Admin.Address+","+pair[1].Admin.Address)
	}
	return "--admin=" + strings.Join(pairs, "/")
}

func (s *system) tryBackup() (file string, err error) {
	file = filepath.Join(s.t.TempDir(), "system.backup")
	_, err = tandem(s.ctx, "backup", adminFlag(s.shards...), adminFlag(s.clearing), file)
	return file, err
}

func (s *system) backUp() (file string) {
	s.t.Helper()
	file, err := s.tryBackup()
	must(s.t, err)
	return file
}

// restoreSystem prepares a system at new addresses, with a backup's data in the first folder of each pair.
func restoreSystem(t *testing.T, file string) *system {
	t.Helper()
	s := newSystem(t)
	s.isRestored = true
	target := t.TempDir()
	_, err := tandem(s.ctx, "restore", file, target)
	must(t, err)
	for i, name := range []string{"bank.0", "bank.1", "clearing"} {
		must(t, os.Rename(filepath.Join(target, name), s.pairs()[i][0].Dir))
	}
	return s
}

// restoreFolders is restoreSystem with a backup of each pair's own folder, taken now.
func restoreFolders(original *system, pairs func(*system) []launch.Pair) *system {
	t := original.t
	t.Helper()
	s := newSystem(t)
	s.isRestored = true
	for i, pair := range pairs(original) {
		file := filepath.Join(t.TempDir(), "backup")
		summaryOf(s.ctx, t, "backup", pair[0].Dir, file)
		summaryOf(s.ctx, t, "restore", file, pairs(s)[i][0].Dir)
	}
	return s
}

// randomTransfer moves 1, so that totals count transfers.
func randomTransfer() *bank.Transfer {
	const accounts = 1000
	return &bank.Transfer{From: rand.Uint32N(accounts), To: rand.Uint32N(accounts), Amount: 1, Cleared: rand.IntN(2) == 0}
}

// send makes some transfers through shard 0's addresses, and waits for their acks.
func (s *system) send(count int) error {
	transfers, err := bank.Transfers.Dial(s.ctx, s.shards[0].Addresses(), quietClient)
	if err != nil {
		return err
	}
	for i := 0; i < count && err == nil; i++ {
		err = transfers.Send(s.ctx, randomTransfer())
	}
	return errors.Join(err, transfers.Close(s.ctx))
}

// load keeps transfers under way.
type load struct {
	system *system
	acked  atomic.Uint64
	// stop returns once all that was sent has been acked.
	stop func()
}

func (s *system) startLoad() *load {
	const window, limit = 200, 5_000_000
	l := &load{system: s}
	transfers, err := bank.Transfers.Dial(s.ctx, s.shards[0].Addresses(), quietClient)
	must(s.t, err)
	var stopping atomic.Bool
	ended := make(chan error, 1)
	go func() {
		var err error
		for err == nil && !stopping.Load() && l.acked.Load() < limit {
			for range window {
				_ = transfers.Send(s.ctx, randomTransfer()) // Flush repeats any error
			}
			err = transfers.Flush(s.ctx)
			if err == nil {
				l.acked.Add(window)
			}
		}
		ended <- errors.Join(err, transfers.Close(s.ctx))
	}()
	l.stop = sync.OnceFunc(func() {
		stopping.Store(true)
		must(s.t, <-ended)
	})
	l.awaitMore()
	return l
}

func (l *load) awaitMore() {
	l.system.t.Helper()
	goal := l.acked.Load() + 2000
	must(l.system.t, launch.Await(l.system.ctx, "transfers", func(context.Context) error {
		if l.acked.Load() < goal {
			return fmt.Errorf("%d are acked", l.acked.Load())
		}
		return nil
	}))
}

// totals adds up the books of the bank's shards.
func (s *system) totals() (sum bank.Totals) {
	s.t.Helper()
	audits, err := bank.Audits.Connect(s.ctx, s.shards[0].Addresses(), quietClient)
	must(s.t, err)
	defer audits.Close()
	for index := range audits.Shards() {
		totals, err := audits.OnShard(index).Audit(s.ctx, &bank.Audit{})
		must(s.t, err)
		sum.Debited += totals.Debited
		sum.Credited += totals.Credited
	}
	return sum
}

// settle waits until no money is under way, checks that each debit has one credit, and returns how many there are.
func (s *system) settle() uint64 {
	s.t.Helper()
	// Money passes from the bank to the clearing house and back, so they empty in that order.
	for _, pair := range slices.Concat(s.shards, []launch.Pair{s.clearing}) {
		must(s.t, launch.Await(s.ctx, "empty outboxes", func(ctx context.Context) error {
			primary, _, err := pair.Roles(ctx)
			if err != nil {
				return err
			}
			status, err := primary.Admin.Status(ctx)
			unread := status.OutboxMessages
			if err == nil && (status.Role != admin.Primary || unread["credits"]+unread["wires"]+unread["settlements"] > 0) {
				return fmt.Errorf("%s has %v", primary.Name, unread)
			}
			return err
		}))
	}
	totals := s.totals()
	if totals.Debited != totals.Credited {
		s.t.Fatalf("the bank has %d debits and %d credits", totals.Debited, totals.Credited)
	}
	return totals.Debited
}

func (s *system) expectSettled(want uint64) {
	s.t.Helper()
	got := s.settle()
	if got != want {
		s.t.Fatalf("the bank has made %d transfers, want %d", got, want)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
}
