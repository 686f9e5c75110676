package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testservers/pgtest"
	"github.com/tandem-platform/tandem/perf/internal/bank"
	"github.com/tandem-platform/tandem/transport/client"
)

func TestCapture(t *testing.T) {
	t.Parallel()
	program, tool := launchtest.Build(t, "."), launchtest.Build(t, "../apps/tandem")
	t.Run("SQLite through kills", func(t *testing.T) {
		t.Parallel()
		// The database is in the capture process, and dies with it.
		testCaptureThroughKills(t, program, tool, sqliteIn(t.TempDir()), nil)
	})
	t.Run("PostgreSQL through kills", func(t *testing.T) {
		t.Parallel()
		launchtest.Need(t, pgtest.Missing())
		server, err := pgtest.New(t.Context())
		noError(t, err)
		defer server.Close()
		testCaptureThroughKills(t, program, tool, postgresAt(server, ""), server)
	})
	t.Run("a short run, inside the nodes", func(t *testing.T) {
		launchtest.Need(t, pgtest.Missing())
		args := strings.Fields("capture --accounts 500 --rate 2000 --duration 100ms --window 50ms --rounds 2 --burst 2000")
		if output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput(); err != nil || !strings.Contains(string(output), "the sink caught up") {
			t.Errorf("error %v\n%s", err, output)
		}
	})
}

func noError(t *testing.T, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// killedBank is a pair under a load of transfers, with "tandem cdc" beside each node.
type killedBank struct {
	t        *testing.T
	group    *launch.Group
	pair     launch.Pair
	tool     string
	sink     warehouse
	db       *sql.DB
	captures [2]*launch.Process
	accounts []bank.AccountID
	reads    atomic.Int64
}

const openingBalance = 1000

func testCaptureThroughKills(t *testing.T, program, tool string, sink warehouse, server *pgtest.Server) {
	group, ctx := launchtest.NewGroup(t)
	b := &killedBank{t: t, group: group, tool: tool, sink: sink}
	b.open(ctx, program)
	defer b.db.Close()

	working, stop := context.WithCancel(ctx)
	var work sync.WaitGroup
	defer work.Wait()
	defer stop()
	work.Go(func() { b.transfer(ctx, working) })
	work.Go(func() { b.audit(working) })
	for range 2 {
		primary, _, err := b.pair.Roles(ctx)
		noError(t, err)
		primary.Kill()
		b.awaitProgress(ctx)
		noError(t, primary.Start())
		for i := range b.captures {
			b.captures[i].Kill()
			b.startCapture(i)
		}
		if b.awaitProgress(ctx); server != nil {
			server.Kill()
			noError(t, server.Start(ctx))
			b.awaitProgress(ctx)
		}
	}
	stop()
	work.Wait()
	b.compare(ctx)
}

func (b *killedBank) open(ctx context.Context, program string) {
	for _, name := range []string{"'); DROP TABLE account;", `" OR ""="`, "NULL", "$1", `\`, "{a,b}", "", "é\n--"} {
		b.accounts = append(b.accounts, bank.MustAccountID(name))
	}
	for i := range uint64(200) {
		b.accounts = append(b.accounts, bank.Numbered(i))
	}
	var err error
	b.pair, err = b.group.NewPair("bank", b.t.TempDir(), program, "bank", "--log-level=warn", "--timeout=3s")
	noError(b.t, err)
	noError(b.t, b.pair.Start(ctx))
	noError(b.t, bank.Send(ctx, b.pair.Addresses(), uint64(len(b.accounts)), func(i uint64) bank.OrdersMessage {
		return &bank.Deposit{Account: b.accounts[i], Amount: openingBalance}
	}))
	if output, err := exec.CommandContext(ctx, b.tool, "cdc", "--from", b.pair[0].Dir, "--to", b.sink.target, "--once").CombinedOutput(); err != nil {
		b.t.Fatalf("error %v\n%s", err, output)
	}
	b.startCapture(0)
	b.startCapture(1)
	b.db, err = sql.Open(b.sink.sqlDriver, b.sink.source)
	noError(b.t, err)
}

// startCapture gives the two different windows, so that their batches differ.
func (b *killedBank) startCapture(i int) {
	var err error
	b.captures[i], err = b.group.Start("capture-"+b.pair[i].Name, nil, b.tool, "cdc", "--from", b.pair[i].Dir, "--to", b.sink.target, fmt.Sprint("--window=", 30*i, "ms"))
	noError(b.t, err)
}

func (b *killedBank) transfer(ctx, working context.Context) {
	random := rand.New(rand.NewPCG(1, 0))
	sender, err := bank.Orders.Dial(ctx, b.pair.Addresses(), client.Options{})
	for id := uint64(0); err == nil && working.Err() == nil; id++ {
		err = sender.Send(ctx, &bank.Transfer{ID: id, From: b.accounts[random.IntN(len(b.accounts))], To: b.accounts[random.IntN(len(b.accounts))], Amount: random.Int64N(100)})
		if id%10 == 0 {
			time.Sleep(2 * time.Millisecond)
		}
	}
	if err == nil {
		err = sender.Close(ctx)
	}
	if err != nil {
		b.t.Error(err)
	}
}

// audit checks that no read sees half a transfer, or sees time go back.
func (b *killedBank) audit(working context.Context) {
	for last := int64(0); working.Err() == nil; time.Sleep(2 * time.Millisecond) {
		var accounts, money, changes int64
		if b.db.QueryRowContext(working, "SELECT count(*), coalesce(sum(balance), 0), coalesce(sum(changes), 0) FROM account").Scan(&accounts, &money, &changes) != nil {
			continue // the database is down; awaitProgress fails if that lasts
		}
		if want := int64(len(b.accounts)); accounts != want || money != want*openingBalance || changes < last {
			b.t.Errorf("a read saw %d accounts with %d in all, after %d changes; the last saw %d", accounts, money, changes, last)
		}
		last = changes
		b.reads.Add(1)
	}
}

// awaitProgress waits until the warehouse has a record that is yet to be made, and has been read again.
func (b *killedBank) awaitProgress(ctx context.Context) {
	now, reads := time.Now(), b.reads.Load()
	noError(b.t, launch.Await(ctx, "a new record in the warehouse", func(ctx context.Context) error {
		var nanos int64
		err := b.db.QueryRowContext(ctx, "SELECT unix_nanos FROM _capture").Scan(&nanos)
		if err == nil && (nanos < now.UnixNano() || b.reads.Load() < reads+20) {
			err = fmt.Errorf("it is at %v, and has been read %d times", time.Unix(0, nanos), b.reads.Load()-reads)
		}
		return err
	}))
}

type accountRow struct{ Balance, Changes int64 }

func (b *killedBank) compare(ctx context.Context) {
	primary, _, err := b.pair.Roles(ctx)
	noError(b.t, err)
	output, err := exec.CommandContext(ctx, b.tool, "journal", "state", primary.Dir, "accounts").Output()
	noError(b.t, err)
	var want map[string]accountRow
	if noError(b.t, json.Unmarshal(output, &want)); len(want) != len(b.accounts) {
		b.t.Fatalf("the state is %s", output)
	}
	noError(b.t, launch.Await(ctx, "tables that equal the state", func(ctx context.Context) error {
		rows, err := b.db.QueryContext(ctx, "SELECT id, balance, changes FROM account")
		if err != nil {
			return err
		}
		defer rows.Close()
		got := map[string]accountRow{}
		for rows.Next() {
			var id string
			var row accountRow
			noError(b.t, rows.Scan(&id, &row.Balance, &row.Changes))
			got[id] = row
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("they have %v, and it has %v", got, want)
		}
		return rows.Err()
	}))
}
