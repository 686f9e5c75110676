package quotes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/perf/internal/fabrics"
)

// Delivery is some publishers, each a process with a symbol of its own, a pair, a broker and a subscriber.
type Delivery struct {
	Broker     fabrics.Kind
	Publishers int
	Rate       float64 // of them all
	Duration   time.Duration
}

// Latency runs from when a row was due to be written to a publisher, to when the subscriber had its
// quote. Each bar carries the first of those as its time.
func (b Bench) Latency(ctx context.Context, d Delivery) (latency *load.Histogram, err error) {
	err = b.inSite(ctx, func(ctx context.Context, s *site) error {
		arrivals := make(chan time.Duration, d.Publishers+int(d.Rate*(d.Duration.Seconds()+2)))
		broker, err := s.subscribe(ctx, d.Broker, func(body []byte) {
			_, rest, _ := bytes.Cut(body, []byte("@"))
			date, _, _ := bytes.Cut(rest, []byte(`"`))
			due, _ := time.Parse(time.RFC3339Nano, string(date)) // without it, the latency is centuries
			arrivals <- time.Since(due)
		})
		if err != nil {
			return err
		}
		rows, err := s.startPublishers(ctx, broker, d.Publishers)
		if err != nil {
			return err
		}
		for _, run := range []*load.Run{load.NewCountedRun(uint64(d.Publishers)), load.NewRun(d.Rate, time.Second), load.NewRun(d.Rate, d.Duration)} { // two to warm up
			if latency, err = drive(ctx, run, rows, arrivals); err != nil {
				return err
			}
		}
		return nil
	})
	return latency, err
}

func drive(ctx context.Context, run *load.Run, rows []io.Writer, arrivals <-chan time.Duration) (*load.Histogram, error) {
	sent, latency := 0, load.NewHistogram()
	err := run.Drive(ctx, func(i uint64, due time.Time) error {
		sent++
		_, err := fmt.Fprintf(rows[i%uint64(len(rows))], "%s,%d.25\n", due.UTC().Format(time.RFC3339Nano), 100+i*i%7)
		return err
	}, nil)
	for ; sent > 0 && err == nil; sent-- {
		select {
		case took := <-arrivals:
			latency.Record(took, 1)
		case <-time.After(time.Minute):
			err = fmt.Errorf("%d quotes never came", sent)
		}
	}
	return latency, err
}

func (s *site) startPublishers(ctx context.Context, broker string, count int) (rows []io.Writer, err error) {
	pair, err := s.startProcessor(ctx, broker)
	for i := 0; i < count && err == nil; i++ {
		publisher := s.command(ctx, "publish", "--live", "-", fmt.Sprint("--symbol=S", i), "--processor", pair.Addresses())
		stdin, failure := publisher.StdinPipe()
		if err = errors.Join(failure, publisher.Start()); err == nil {
			go publisher.Wait() //nolint:errcheck // it is killed at the end, and if sooner its quotes are missed
			_, err = io.WriteString(stdin, "date,close\n")
		}
		rows = append(rows, stdin)
	}
	return rows, err
}

// subscribe starts a broker, reads the topic of all quotes with its bare client, and returns the URL for the processor.
func (s *site) subscribe(ctx context.Context, kind fabrics.Kind, handle func([]byte)) (broker string, err error) {
	server, err := kind.Start(ctx, s.group, s.dir)
	if err != nil {
		return "", err
	}
	url, err := server.Topic(ctx, "quotes.all")
	if err != nil {
		return "", err
	}
	return strings.Replace(url, "/quotes.all", "/quotes", 1), server.Consume(ctx, "quotes.all", handle)
}
