package quotes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	gonsq "github.com/nsqio/go-nsq"

	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/internal/testservers/nsqd"
	"github.com/tandem-platform/tandem/transport/stream"
)

// Delivery is some publishers, each a process with a symbol of its own, a pair, a broker and a subscriber.
type Delivery struct {
	NSQ        bool
	Publishers int
	Rate       float64 // of them all
	Duration   time.Duration
}

// Latency runs from when a row was due to be written to a publisher, to when the subscriber had its
// quote. Each bar carries the first of those as its time.
func (b Bench) Latency(ctx context.Context, d Delivery) (latency *load.Histogram, err error) {
	err = b.inSite(ctx, func(ctx context.Context, s *site) error {
		subscribe := s.subscribeToTandemq
		if d.NSQ {
			subscribe = s.subscribeToNSQ
		}
		arrivals := make(chan time.Duration, d.Publishers+int(d.Rate*(d.Duration.Seconds()+2)))
		broker, err := subscribe(ctx, func(body []byte) {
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

func (s *site) subscribeToTandemq(ctx context.Context, handle func([]byte)) (broker string, err error) {
	address, err := s.startTandemq(ctx)
	if err != nil {
		return "", err
	}
	client, err := stream.New(address, stream.Options{})
	if err != nil {
		return "", err
	}
	go func() {
		reader := client.Read("quotes.all", stream.Range{Follow: true})
		defer reader.Close()
		for record, err := reader.Next(ctx); err == nil; record, err = reader.Next(ctx) {
			handle(record.Body)
		}
	}()
	return "tandemq://" + address + "/quotes", nil
}

func (s *site) subscribeToNSQ(ctx context.Context, handle func([]byte)) (broker string, err error) {
	cluster, err := nsqd.Start(ctx, s.group, s.dir, 3)
	if err != nil {
		return "", err
	} else if err := cluster.Create(ctx, "quotes.all", "perf"); err != nil {
		return "", err
	}
	config := gonsq.NewConfig()
	config.MaxInFlight, config.OutputBufferSize, config.OutputBufferTimeout = 7500, -1, -1 // or nsqd holds messages for 250 ms
	consumer, err := gonsq.NewConsumer("quotes.all", "perf", config)
	if err != nil {
		return "", err
	}
	consumer.SetLogger(nil, gonsq.LogLevelMax)
	consumer.AddHandler(gonsq.HandlerFunc(func(m *gonsq.Message) error {
		handle(m.Body)
		return nil
	}))
	context.AfterFunc(ctx, consumer.Stop)
	return "nsq://" + cluster.Lookupd + "/quotes?lookupd=true", consumer.ConnectToNSQLookupd(cluster.Lookupd)
}
