package queues

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/trial"
	"github.com/tandem-platform/tandem/transport/stream"
)

const (
	batchRecords = 1000
	logProducers = 4
	liveReaders  = 100
	seeks        = 200
	// At each size, speeds are those of the last and the first so many records.
	maxTimed = 10_000_000
	settle   = 2 * time.Second
)

// Log is a stream that grows through some sizes.
type Log struct {
	Paired bool
	Sizes  []uint64 // in records; each is a multiple of 4,000

	Tandemq string
	Log     io.Writer
}

// LogResult is the figures at one size.
type LogResult struct {
	Records                         uint64
	Sustained                       float64 // inserts a second, since the last size
	Inserts, Reads, FileWrites      float64 // a second
	Seek, Restart                   time.Duration
	IdleBytes, LiveBytes, PeakBytes int64 // of the primary: just started; with live readers; the most since it started
}

// Run reports first on an empty server, and then on each size.
func (l Log) Run(ctx context.Context, report func(LogResult)) error {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	return launch.Run(ctx, l.Log, func(ctx context.Context, group *launch.Group, dir string) error {
		s := &site{group, dir, l.Tandemq}
		server, err := s.startTandemq(ctx, l.Paired)
		if err != nil {
			return err
		}
		g := &growth{server: server, dir: s.dir}
		if g.client, err = stream.New(server.http, stream.Options{}); err != nil {
			return err
		}
		time.Sleep(settle)
		report(LogResult{IdleBytes: launch.Resident(server.PID())})
		for _, size := range l.Sizes {
			result, err := g.growTo(ctx, size)
			if err == nil && !l.Paired {
				result.Restart, result.IdleBytes, err = g.restart(ctx)
			}
			if err != nil {
				return err
			}
			report(result)
		}
		return nil
	})
}

type growth struct {
	*server
	dir     string
	client  *stream.Client
	records uint64
}

func (g *growth) growTo(ctx context.Context, size uint64) (r LogResult, err error) {
	timed := min(size-min(g.records, size), maxTimed)
	r.Sustained, err = trial.PerSecond(size-min(g.records, size), func() (err error) {
		if err = g.insert(ctx, size-min(g.records+timed, size)); err == nil {
			r.Inserts, err = trial.PerSecond(timed, func() error { return g.insert(ctx, timed) })
		}
		return err
	})
	if err != nil {
		return r, err
	} else if r.Reads, err = trial.PerSecond(timed, func() error { return g.read(ctx, stream.Range{}, timed) }); err != nil {
		return r, err
	}
	seeksPerSecond, err := trial.PerSecond(seeks, func() (err error) {
		for i := 0; i < seeks && err == nil; i++ {
			err = g.read(ctx, stream.Range{From: 1 + rand.Uint64N(size)}, 1)
		}
		return err
	})
	if err != nil {
		return r, err
	} else if r.LiveBytes, err = g.followLive(ctx); err != nil {
		return r, err
	}
	r.Records, r.Seek = size, time.Duration(float64(time.Second)/seeksPerSecond)
	r.PeakBytes, _ = g.Usage()
	r.FileWrites, err = trial.PerSecond(timed, func() error { return writeFile(g.dir, timed) })
	return r, err
}

var record = bytes.Repeat([]byte("x"), bodyBytes)

func (g *growth) insert(ctx context.Context, count uint64) error {
	producers, ctx := errgroup.WithContext(ctx)
	for range logProducers {
		producers.Go(func() error {
			producer, err := g.client.Producer(ctx, "log", "")
			for batch := new(stream.Batch); err == nil && producer.Sent() < count/logProducers; batch.Reset() {
				for range batchRecords {
					_ = batch.Add(nil, record) // it is small
				}
				err = producer.Append(ctx, batch)
			}
			return err
		})
	}
	g.records += count
	return producers.Wait()
}

func (g *growth) read(ctx context.Context, from stream.Range, count uint64) error {
	reader := g.client.Read("log", from)
	defer reader.Close()
	for range count {
		if got, err := reader.Next(ctx); err != nil || !bytes.Equal(got.Body, record) {
			return errors.Join(err, fmt.Errorf("record %d is wrong", got.Sequence))
		}
	}
	return nil
}

// followLive returns the most memory that the server held while readers caught up with, and then followed, 1,000 records a second.
func (g *growth) followLive(ctx context.Context) (resident int64, err error) {
	const rounds, each = 400, 10
	behind := min(g.records/2, 20_000)
	readers, ctx := errgroup.WithContext(ctx)
	for range liveReaders {
		from := stream.Range{From: g.records - behind + 1, Follow: true}
		readers.Go(func() error { return g.read(ctx, from, behind+rounds*each) })
	}
	readers.Go(func() error {
		var batch stream.Batch
		for range each {
			_ = batch.Add(nil, record) // it is small
		}
		producer, err := g.client.Producer(ctx, "log", "")
		for ticks := time.Tick(each * time.Millisecond); err == nil && producer.Sent() < rounds*each; <-ticks {
			err, resident = producer.Append(ctx, &batch), max(resident, launch.Resident(g.PID()))
		}
		return err
	})
	g.records += rounds * each
	err = readers.Wait()
	return resident, err
}

// restart times a killed server until it has served a record.
func (g *growth) restart(ctx context.Context) (took time.Duration, resident int64, err error) {
	g.Kill()
	start := time.Now()
	if err := g.Start(); err != nil {
		return 0, 0, err
	} else if err := launch.AwaitPort(ctx, g.http); err != nil {
		return 0, 0, err
	}
	err = g.read(ctx, stream.Range{From: g.records}, 1)
	took = time.Since(start)
	time.Sleep(settle)
	return took, launch.Resident(g.PID()), err
}

// writeFile is what the disk can do: the same bytes, fsynced as often as the producers need.
func writeFile(dir string, count uint64) error {
	file, err := os.CreateTemp(dir, "")
	if err != nil {
		return err
	}
	const together = batchRecords * logProducers
	for block, done := bytes.Repeat(record, together), uint64(0); done < count && err == nil; done += together {
		if _, err = file.Write(block); err == nil {
			err = file.Sync()
		}
	}
	return errors.Join(err, file.Close()) // it goes with the folder
}
