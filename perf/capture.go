package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/internal/testservers/pgtest"
	"github.com/tandem-platform/tandem/perf/internal/bank"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/postgres"
	"github.com/tandem-platform/tandem/runtime/cdc/sqlite"
)

// captureRun measures change capture inside both nodes of the bank's pair.
type captureRun struct {
	accounts         uint64
	rate             float64
	window, duration time.Duration
	rounds           int
	burst            uint64

	program string
}

func captureCommand() *cobra.Command {
	var r captureRun
	command := &cobra.Command{
		Use: "capture", Short: "Measure change capture's lag, and what a stalled sink costs the engine", Args: cobra.NoArgs, PreRun: oneThread,
		RunE: func(command *cobra.Command, _ []string) error { return r.run(command.Context(), command.OutOrStdout()) },
	}
	flags := command.Flags()
	flags.Uint64Var(&r.accounts, "accounts", 100_000, "how many accounts the updates are scattered over")
	flags.Float64Var(&r.rate, "rate", 130_000, "updates a second, while lag is measured")
	flags.DurationVar(&r.window, "window", 250*time.Millisecond, "the window of conflation")
	flags.DurationVar(&r.duration, "duration", 15*time.Second, "how long to measure each sink's lag; 0 skips that")
	flags.IntVar(&r.rounds, "rounds", 15, "how many bursts each pair gets, with a stalled sink and with none; 0 skips that")
	flags.Uint64Var(&r.burst, "burst", 1_000_000, "updates in each burst, sent flat out")
	command.AddCommand(&cobra.Command{
		Use: "bank", Hidden: true, DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			return app.Run(command.Context(), bank.New, args, os.Stderr, cdc.NewExtension(sqlite.Driver(), postgres.Driver()))
		},
	})
	return command
}

func (r *captureRun) run(ctx context.Context, stdout io.Writer) (err error) {
	if r.accounts == 0 || r.burst == 0 || r.rate <= 0 {
		return errors.New("--accounts, --burst and --rate must be over 0")
	} else if r.program, err = os.Executable(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "capture-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := pgtest.New(ctx)
	if err != nil {
		return err
	}
	defer server.Close()
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	if r.duration > 0 {
		fmt.Fprintf(table, "lag over %d rows\tupdates/s\tp50\tp99\tmax\tp99 of acks\n", r.accounts)
		for _, sink := range []warehouse{{}, sqliteIn(dir), postgresAt(server, "lag_")} {
			if err := r.measureLag(ctx, sink, table); err != nil {
				return err
			}
		}
		fmt.Fprintln(table)
	}
	if r.rounds > 0 {
		err = r.measureStall(ctx, postgresAt(server, "stall_"), table)
	}
	return errors.Join(err, table.Flush())
}

// warehouse is a sink, and the way to query it. The zero value is no sink.
type warehouse struct{ name, target, prefix, sqlDriver, source string }

func sqliteIn(dir string) warehouse {
	path := filepath.Join(dir, "bank.db")
	return warehouse{"SQLite", "sqlite:" + path, "", "sqlite", path + "?_pragma=busy_timeout(10000)"}
}

func postgresAt(server *pgtest.Server, prefix string) warehouse {
	return warehouse{"PostgreSQL", server.URL(), prefix, "pgx", server.URL()}
}

// capturedBank is a pair whose accounts each start with 1, and its warehouse.
type capturedBank struct {
	launch.Pair
	db     *sql.DB // nil if it has none
	prefix string
	money  int64
	close  func()
}

func (r *captureRun) startBank(ctx context.Context, sink warehouse) (_ *capturedBank, err error) {
	group, ctx := launch.NewGroup(ctx, os.Stderr)
	dir, err := group.TempDir()
	if err != nil {
		return nil, err
	}
	b := &capturedBank{prefix: sink.prefix}
	b.close = func() {
		if group.Close(); b.db != nil {
			b.db.Close()
		}
	}
	// A busy machine is no reason for a failover.
	b.Pair, err = group.NewPair("bank", dir, r.program, "capture", "bank", "--log-level=warn", "--timeout=5s",
		"--cdc-to="+sink.target, "--cdc-prefix="+sink.prefix, fmt.Sprint("--cdc-window=", r.window))
	if err == nil && sink.target != "" {
		b.db, err = sql.Open(sink.sqlDriver, sink.source)
	}
	if err == nil {
		err = b.Start(ctx)
	}
	if err == nil {
		err = b.deposit(ctx, r.accounts, r.accounts)
	}
	if err == nil {
		err = b.awaitWarehouse(ctx)
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

// deposit pays 1 into each account in turn, flat out.
func (b *capturedBank) deposit(ctx context.Context, count, accounts uint64) error {
	b.money += int64(count)
	deposit := &bank.Deposit{Amount: 1}
	return bank.Send(ctx, b.Addresses(), count, func(i uint64) bank.OrdersMessage {
		deposit.Account = bank.Numbered(i % accounts)
		return deposit
	})
}

// awaitWarehouse is also the audit: the warehouse must come to have all that was deposited.
func (b *capturedBank) awaitWarehouse(ctx context.Context) error {
	if b.db == nil {
		return nil
	}
	return launch.Await(ctx, "the warehouse", func(ctx context.Context) error {
		time.Sleep(100 * time.Millisecond)
		var sum sql.NullInt64
		err := b.db.QueryRowContext(ctx, "SELECT sum(balance) FROM "+b.prefix+"account").Scan(&sum)
		if err == nil && sum.Int64 != b.money {
			err = fmt.Errorf("it has %d of %d", sum.Int64, b.money)
		}
		return err
	})
}

// measureLag samples, as a reader of the database would, the age of the newest record that it has.
func (r *captureRun) measureLag(ctx context.Context, sink warehouse, out io.Writer) error {
	const warmUp, interval = 2 * time.Second, 20 * time.Millisecond
	b, err := r.startBank(ctx, sink)
	if err != nil {
		return err
	}
	defer b.close()
	traffic, err := bank.StartTraffic(ctx, b.Addresses(), r.accounts, r.rate)
	if err != nil {
		return err
	}
	lags, start := load.NewHistogram(), time.Now()
	for err == nil && time.Since(start) < min(warmUp, r.duration)+r.duration {
		if time.Sleep(interval); b.db != nil && time.Since(start) > min(warmUp, r.duration) {
			var nanos int64
			err = b.db.QueryRowContext(ctx, "SELECT unix_nanos FROM _capture WHERE prefix = $1", b.prefix).Scan(&nanos)
			lags.Record(time.Since(time.Unix(0, nanos)), 1)
		}
	}
	deposits, stopErr := traffic.Stop(ctx)
	if err := errors.Join(err, stopErr); err != nil {
		return err
	}
	lag := fmt.Sprintf("%.2f s\t%.2f s\t%.2f s", lags.At(50).Seconds(), lags.At(99).Seconds(), lags.At(100).Seconds())
	if b.money += deposits; b.db == nil {
		sink.name, lag = "no sink", "\t\t"
	}
	fmt.Fprintf(out, "%s\t%.0f\t%s\t%.1f ms\n", sink.name, float64(deposits)/time.Since(start).Seconds(), lag, traffic.Latency().At(99).Seconds()*1000)
	return b.awaitWarehouse(ctx)
}

// measureStall sends bursts in turn to a pair with no sink, and to one whose commits wait for a lock.
func (r *captureRun) measureStall(ctx context.Context, sink warehouse, out io.Writer) error {
	var banks [2]*capturedBank
	for i, sink := range []warehouse{{}, sink} {
		b, err := r.startBank(ctx, sink)
		if err != nil {
			return err
		}
		defer b.close()
		banks[i] = b
	}
	lock, err := banks[1].db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer lock.Rollback() //nolint:errcheck // it fails only once the lock is free
	if _, err := lock.ExecContext(ctx, "LOCK TABLE _capture IN EXCLUSIVE MODE"); err != nil {
		return err
	}
	var rates, peaks [2][]float64
	var ratios []float64
	for round := range r.rounds {
		for turn := range banks {
			i, start := (round+turn)%2, time.Now()
			if err := banks[i].deposit(ctx, r.burst, r.accounts); err != nil {
				return err
			}
			rates[i] = append(rates[i], float64(r.burst)/time.Since(start).Seconds())
			peak, _ := banks[i].Pair[0].Usage()
			peaks[i] = append(peaks[i], float64(peak)/1e6)
		}
		ratios = append(ratios, rates[1][round]/rates[0][round])
	}
	fmt.Fprintf(out, "%d bursts of %d\tmedian updates/s\tprimary's peak halfway\tat the end\n", r.rounds, r.burst)
	for i, name := range []string{"no sink", "stalled sink"} {
		slices.Sort(rates[i])
		fmt.Fprintf(out, "%s\t%.0f\t%.0f MB\t%.0f MB\n", name, rates[i][r.rounds/2], peaks[i][r.rounds/2], peaks[i][r.rounds-1])
	}
	slices.Sort(ratios)
	fmt.Fprintf(out, "\nthroughput with a stalled sink, over that with none: median %.3f, quartiles %.3f and %.3f\n", ratios[r.rounds/2], ratios[r.rounds/4], ratios[r.rounds*3/4])
	if err := lock.Rollback(); err != nil {
		return err
	}
	start := time.Now()
	if err := banks[1].awaitWarehouse(ctx); err != nil {
		return err
	}
	fmt.Fprintf(out, "the sink caught up in %.1f s\n", time.Since(start).Seconds())
	return nil
}
