package fabric

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

const (
	// Each source has a connection to the app. On a queue, reaching the limit only
	// closes them all and starts again.
	maxSources = 1024

	maxUnackedReads = 4096
)

// Import sends the topic's messages to one pair, until ctx ends. If the pair is a shard, it gets only
// its own messages. Import logs each failure, and tries again.
//
// The pair replicates its watermarks, which say how far it has read. So a later Import, in any process,
// carries on from there. A record that cannot be read becomes a dead letter, and so does a gap.
func (c *Channel) Import(ctx context.Context, addresses string, options client.Options) {
	options.OneShard = true
	trouble := outage{log: c.logTo(options.Logger), what: "consume"}
	trouble.repeat(ctx, func(ctx context.Context) error {
		in := &inlet{
			sorter: sorter{channel: c}, addresses: addresses, options: options, log: trouble.log, outage: &trouble,
			sources: map[string]*source{}, unacked: make(chan receipt, maxUnackedReads),
		}
		in.life, in.fail = context.WithCancelCause(ctx)
		in.fail(in.run())
		in.running.Wait()
		return context.Cause(in.life)
	})
}

// inlet is one attempt at an Import, which ends at the first failure.
type inlet struct {
	sorter    sorter
	addresses string
	options   client.Options
	log       *slog.Logger
	outage    *outage
	consumer  string

	life    context.Context
	fail    context.CancelCauseFunc
	running sync.WaitGroup

	opening *time.Timer // ends an attempt to open the reader

	mutex   sync.Mutex // for changes to sources, and for handled
	sources map[string]*source
	unacked chan receipt
}

type source struct {
	*client.Forwarder
	last transport.Position
}

// receipt lets a queue discard some records, once each source is stable up to a position.
type receipt struct {
	count   int
	through map[*source]transport.Position
}

func (in *inlet) run() error {
	c := in.sorter.channel
	onlooker, err := client.Watch(in.life, in.addresses, c.name, in.options)
	if err != nil {
		return err
	}
	in.consumer = nameOf(onlooker.Cluster(), c.name.Name)
	onlooker.Close()

	reader, err := in.openReader()
	if err != nil {
		return err
	}
	in.running.Go(func() {
		defer reader.Close()
		in.fail(in.acknowledge(reader))
		for range in.unacked { // it is closed once Read is over
		}
	})
	defer close(in.unacked)
	if len(in.sources) == 0 {
		// So a primary counts a sender once a queue is keeping its messages, as it does for a log.
		_, err = in.source("")
	}
	for err == nil {
		var records []Record
		records, err = reader.Read(in.life)
		if err == nil {
			err = in.forward(records)
		}
	}
	in.fail(err) // before the receipts end, so that this is the cause
	return err
}

func (in *inlet) openReader() (Reader, error) {
	ctx, cancel := context.WithCancelCause(in.life)
	defer cancel(nil)
	in.opening = time.AfterFunc(in.outage.openTimeout(), func() { cancel(context.DeadlineExceeded) })
	defer in.opening.Stop()
	topic := in.sorter.channel.topic
	reader, err := topic.NewReader(ctx, Reading{
		Consumer: in.consumer, Resume: resumeFrom(in), Logger: in.log, Handled: in.handled,
		bookmarks: in, choices: topic.choices(),
	})
	in.outage.noteOpening(err != nil && ctx.Err() != nil)
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return reader, err
}

// untimed stops the clock of openReader, which times only the broker. A shard that has yet to be given its part keeps its bridge waiting.
func (in *inlet) untimed() (restart func()) {
	in.opening.Stop()
	return func() { in.opening.Reset(in.outage.openTimeout()) }
}

func (in *inlet) lane(_ context.Context, name string) (bookmark, error) {
	defer in.untimed()()
	from, err := in.source(name)
	if err != nil {
		return bookmark{}, err
	}
	return bookmark{watermark: from.last, highest: from.Highest(), proof: readProof(from.Proof())}, nil
}

func (in *inlet) note(_ context.Context, name string) (transport.Proof, error) {
	defer in.untimed()()
	n, err := in.sorter.channel.openNote(in.life, in.addresses, in.options, name)
	if err != nil {
		return transport.Proof{}, err
	}
	return n.Proof(), n.Close(in.life)
}

func (in *inlet) setNote(_ context.Context, name string, value transport.Proof) error {
	defer in.untimed()()
	n, err := in.sorter.channel.openNote(in.life, in.addresses, in.options, name)
	if err != nil {
		return err
	}
	n.set(value)
	return n.Close(in.life)
}

func (in *inlet) handled(lane string) transport.Position {
	in.mutex.Lock()
	from := in.sources[lane]
	in.mutex.Unlock()
	if from == nil {
		return transport.Position{}
	}
	return from.Acked()
}

// source names are the same on every shard, since a reshard moves watermarks by name. The
// exception is plain JSON on a queue, which each shard numbers for itself.
func (in *inlet) source(key string) (*source, error) {
	if found := in.sources[key]; found != nil {
		return found, nil
	} else if len(in.sources) >= maxSources {
		return nil, fmt.Errorf("the topic has over %d partitions or publishers", maxSources)
	}
	c, options := in.sorter.channel, in.options
	options.Name = shorten(c.Source() + "#" + key)
	if key == "" {
		options.Name = shorten(c.Source() + "@" + in.consumer)
	}
	forwarder, err := client.Forward(in.life, in.addresses, c.name, options)
	if err != nil {
		return nil, err
	}
	in.running.Go(func() {
		select {
		case <-forwarder.Done():
			in.fail(forwarder.Err())
		case <-in.life.Done():
		}
		_ = forwarder.Close(in.life) // what is unacked will be read again
	})
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.sources[key] = &source{forwarder, forwarder.Resume()}
	return in.sources[key], nil
}

func (in *inlet) forward(records []Record) error {
	var from *source
	var key string
	var due receipt
	if len(records) > 0 && records[0].Lane == "" {
		due = receipt{len(records), map[*source]transport.Position{}}
	}
	for i := range records {
		a := in.sorter.sort(&records[i])
		if from == nil || a.source != key {
			var err error
			if from, err = in.source(a.source); err != nil {
				return err
			}
			key = a.source
			if due.count == 0 {
				prove(from, records[i:])
			}
			if due.count > 0 {
				due.through[from] = transport.Position{}
			}
		}
		if err := in.deliver(from, &a); err != nil {
			return err
		}
	}
	if due.count > 0 {
		for from := range due.through {
			due.through[from] = from.last
		}
		in.unacked <- due
	}
	return nil
}

// prove gives a lane the proof for the run of its records at the front.
func prove(lane *source, records []Record) {
	last := 0
	for last+1 < len(records) && records[last+1].Lane == records[0].Lane {
		last++
	}
	lane.Prove(records[last].Position, proofOf(&records[last]))
}

func (in *inlet) deliver(from *source, a *arrival) error {
	at, watermark := &a.message.Position, from.last
	if a.source == "" {
		*at = transport.Position{Epoch: 1, Seq: watermark.Seq + 1}
	} else if !at.After(watermark) {
		return nil
	}
	from.last = *at
	if gap := a.gap(watermark); gap != nil {
		in.log.Error("messages are missing", "error", gap)
		if err := from.Report(in.life, transport.Position{Epoch: at.Epoch, Seq: at.Seq - 1}, gap); err != nil {
			return err
		}
	}
	if a.filler {
		from.Pass(*at)
		return nil
	}
	return from.Send(in.life, a.message)
}

// acknowledge tells a queue of each read that has become stable.
func (in *inlet) acknowledge(reader Reader) error {
	for due := range in.unacked {
		for from, p := range due.through {
			if err := from.Await(in.life, p); err != nil {
				return err
			}
		}
		if err := reader.Ack(due.count); err != nil {
			return err
		}
	}
	return nil
}
