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
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/internal/testservers/pgtest"
	"github.com/tandem-platform/tandem/perf/internal/bank"
)

// captureRun measures change capture inside both nodes of the bank's pair.
type captureRun struct {
	accounts         uint64
	rate             float64
	window, duration time.Duration
	rounds           int
	burst            uint64
}

func captureCommand() *cobra.Command {
	var r captureRun
	command := &cobra.Command{Use: "capture", Short: "Measure change capture's lag, and what a stalled sink costs the engine", PreRun: oneThread}
	flags := command.Flags()
	flags.Uint64Var(&r.accounts, "accounts", 100_000, "how many accounts the updates are scattered over")
	flags.Float64Var(&r.rate, "rate", 130_000, "updates a second, while lag is measured")
	flags.DurationVar(&r.window, "window", 250*time.Millisecond, "the window of conflation")
	flags.DurationVar(&r.duration, "duration", 15*time.Second, "how long to measure each sink's lag; 0 skips that")
	flags.IntVar(&r.rounds, "rounds", 15, "how many bursts each pair gets, with a stalled sink and with none; 0 skips that")
	flags.Uint64Var(&r.burst, "burst", 1_000_000, "updates in each burst, sent flat out")
	return measuring(command, r.run)
}

func (r *captureRun) run(ctx context.Context, table io.Writer) error {
	if r.accounts == 0 || r.burst == 0 || r.rate <= 0 {
		return errors.New("--accounts, --burst and --rate must be over 0")
	}
	server, err := pgtest.New(ctx)
	if err != nil {
		return err
	}
	defer server.Close()
	if r.duration > 0 {
		fmt.Fprintf(table, "lag over %d rows\tupdates/s\tp50\tp99\tmax\tp99 of acks\n", r.accounts)
		for i := range 3 {
			err := launch.Run(ctx, os.Stderr, func(ctx context.Context, group *launch.Group, dir string) error {
				sinks := []warehouse{{}, sqliteIn(dir), postgresAt(server, "lag_")}
				return r.measureLag(ctx, group, dir, sinks[i], table)
			})
			if err != nil {
				return err
			}
		}
		fmt.Fprintln(table)
	}
	if r.rounds <= 0 {
		return nil
	}
	return launch.Run(ctx, os.Stderr, func(ctx context.Context, group *launch.Group, dir string) error {
		return r.measureStall(ctx, group, dir, postgresAt(server, "stall_"), table)
	})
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
}

// startBank returns a bank whose warehouse stays open until ctx ends.
func (r *captureRun) startBank(ctx context.Context, group *launch.Group, dir string, sink warehouse) (_ *capturedBank, err error) {
	b := &capturedBank{prefix: sink.prefix}
	if sink.target != "" {
		if b.db, err = sql.Open(sink.sqlDriver, sink.source); err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { b.db.Close() })
	}
	b.Pair, err = startBank(ctx, group, filepath.Join(dir, sink.name), noFailover, "--cdc-to="+sink.target, "--cdc-prefix="+sink.prefix, fmt.Sprint("--cdc-window=", r.window))
	if err != nil {
		return nil, err
	}
	if err := b.deposit(ctx, r.accounts, r.accounts); err != nil {
		return nil, err
	}
	return b, b.awaitWarehouse(ctx)
}

// deposit pays 1 into each account in turn, flat out.
func (b *capturedBank) deposit(ctx context.Context, count, accounts uint64) error {
	b.money += int64(count)
	return bank.Fill(ctx, b.Addresses(), count, accounts)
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
func (r *captureRun) measureLag(ctx context.Context, group *launch.Group, dir string, sink warehouse, out io.Writer) error {
	const warmUp, interval = 2 * time.Second, 20 * time.Millisecond
	b, err := r.startBank(ctx, group, dir, sink)
	if err != nil {
		return err
	}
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
func (r *captureRun) measureStall(ctx context.Context, group *launch.Group, dir string, sink warehouse, out io.Writer) error {
	var banks [2]*capturedBank
	for i, sink := range []warehouse{{}, sink} {
		b, err := r.startBank(ctx, group, dir, sink)
		if err != nil {
			return err
		}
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
		fmt.Fprintf(out, "%s\t%.0f\t%.0f MB\t%.0f MB\n", name, middle(rates[i]), peaks[i][r.rounds/2], peaks[i][r.rounds-1])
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
