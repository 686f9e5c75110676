package quotes

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/perf/internal/fabrics"
)

const symbols = 500

var firstMinute = time.Date(2024, 1, 1, 0, 1, 0, 0, time.UTC)

// Replay is one run of "quotes backtest".
type Replay struct {
	What      string
	Bars      int
	Took      time.Duration
	PeakBytes int64
}

// Replays records some made-up minute bars, and replays them in each way. It returns their size as CSV.
func (b Bench) Replays(ctx context.Context, bars int, report func(Replay)) (csvBytes int64, err error) {
	minutes := bars / symbols
	err = b.inSite(ctx, func(ctx context.Context, s *site) error {
		tandemq, err := fabrics.Tandemq().Start(ctx, s.group, s.dir)
		if err != nil {
			return err
		}
		broker, err := tandemq.Topic(ctx, "quotes")
		if err != nil {
			return err
		}
		history := "--stream=" + broker + ".history"
		record := s.command(ctx, "record", "-", history)
		rows, pipe := io.Pipe()
		defer rows.Close()
		var written atomic.Int64
		go func() { pipe.CloseWithError(writeBars(pipe, minutes, &written)) }()
		record.Stdin = rows
		start := time.Now()
		if err := record.Run(); err != nil {
			return fmt.Errorf("recording: %w", err)
		}
		csvBytes = written.Load()
		report(Replay{What: "made, sorted and recorded", Bars: minutes * symbols, Took: time.Since(start)})

		tenth := "--through=" + firstMinute.Add(time.Duration(minutes/10-1)*time.Minute).Format(time.RFC3339)
		for _, run := range []struct {
			what    string
			minutes int
			flags   []string
		}{{"labelled", minutes / 10, []string{"--summary", tenth}}, {"labelled", minutes, []string{"--summary"}}, {"labelled, printed and read", minutes, nil}} {
			if err := s.replay(ctx, Replay{What: run.what, Bars: run.minutes * symbols}, report, append(run.flags, history)...); err != nil {
				return err
			}
		}
		pair, err := s.startProcessor(ctx, broker)
		if err != nil {
			return err
		} else if err := s.command(ctx, "filter", "--min-move=0.99", "--processor", pair.Addresses()).Run(); err != nil {
			return err
		}
		return s.replay(ctx, Replay{What: "through a pair, which delivers a hundredth", Bars: minutes * symbols}, report, history, "--processor", pair.Addresses())
	})
	return csvBytes, err
}

// replay checks the count of whatever is printed.
func (s *site) replay(ctx context.Context, r Replay, report func(Replay), flags ...string) error {
	command := s.command(ctx, append([]string{"backtest"}, flags...)...)
	stdout, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	start := time.Now()
	if err := command.Start(); err != nil {
		return err
	}
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for range pace.Ticks(watching, 100*time.Millisecond) {
			r.PeakBytes = max(r.PeakBytes, launch.Resident(command.Process.Pid))
		}
	})
	count, lines := 0, bufio.NewScanner(stdout)
	for lines.Buffer(make([]byte, 64<<10), 64<<10); lines.Scan(); {
		if count++; lines.Bytes()[0] != '{' {
			_, _ = fmt.Sscanf(lines.Text(), "bars: %d", &count) // or else it is wrong
		}
	}
	stop()
	watcher.Wait()
	if err := command.Wait(); err != nil {
		return fmt.Errorf("%q: %w", flags, err)
	} else if count != r.Bars && !slices.Contains(flags, "--processor") {
		return fmt.Errorf("%q: %d of %d bars came", flags, count, r.Bars)
	}
	r.Took = time.Since(start)
	report(r)
	return nil
}

func writeBars(to io.Writer, minutes int, written *atomic.Int64) error {
	out, random := bufio.NewWriterSize(to, 64<<10), rand.New(rand.NewPCG(1, 2))
	fmt.Fprintln(out, "symbol,timestamp,open,high,low,close,adj close,volume")
	var prices [symbols]float64
	for minute := range minutes {
		date := firstMinute.Add(time.Duration(minute) * time.Minute).Format(time.RFC3339)
		for i, before := range prices {
			before = max(before, 1000)
			prices[i] = before * (0.99 + random.Float64()/50)
			n, err := fmt.Fprintf(out, "SYM%03d,%s,%.6f,%.6f,%.6f,%.6f,%.6f,%d\n", i, date, before, max(before, prices[i]), min(before, prices[i]), prices[i], prices[i]/2, random.IntN(1e8))
			if written.Add(int64(n)); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}
