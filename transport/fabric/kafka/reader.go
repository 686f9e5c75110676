package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/fabric"
)

const (
	fetchBytes = 4 << 20

	// The client retries in silence, and would not tell of new partitions.
	checkEvery = 2 * time.Second

	// The client closes a connection that is idle for twice this, and later dials again without a word.
	maxPause = 7 * time.Minute
)

// reader gives each partition a lane. It reads the partitions that it has been able
// to check, and goes on trying the rest.
type reader struct {
	broker *broker
	client *kgo.Client
	log    *slog.Logger
	layout layout
	home   kadm.TopicID

	life     context.Context
	fail     context.CancelCauseFunc
	watching sync.WaitGroup

	mutex   sync.Mutex // for anchors, and for a lane until it is admitted
	lanes   []lane
	anchors []fabric.Record

	polledAt time.Time
	records  []fabric.Record
	lent     kgo.Fetches // the pooled memory that records points into
}

type lane struct {
	name     string
	cursor   *fabric.Cursor
	admitted bool
	start    int64 // the offset from which it is read
	// Offsets skip by themselves, over aborted and compacted records. So only those
	// that were found to be below the log's start count as lost.
	lost uint64
}

func (b *broker) NewReader(ctx context.Context, from fabric.Reading) (fabric.Reader, error) {
	r := &reader{broker: b, log: cmp.Or(from.Logger, slog.New(slog.DiscardHandler))}
	r.life, r.fail = context.WithCancelCause(context.WithoutCancel(ctx))
	var err error
	r.client, err = b.connect(
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxWait(time.Second), kgo.WithPools(new(fetchPool)),
		kgo.ConnIdleTimeout(2*maxPause), kgo.WithHooks(r),
	)
	if err != nil {
		return nil, err
	}
	err = r.open(ctx, from)
	if err != nil {
		r.Close()
		return nil, err
	}
	r.polledAt = time.Now()
	r.watching.Go(func() { r.fail(r.watch()) })
	if from.Handled != nil {
		r.watching.Go(func() { r.showLag(from) })
	}
	return r, nil
}

func (r *reader) open(ctx context.Context, from fabric.Reading) (err error) {
	r.layout, err = r.broker.describe(ctx, r.client)
	if err != nil {
		return err
	}
	r.home, err = findHome(ctx, from, r.layout)
	if err != nil {
		return err
	}
	for p := range r.layout.leaders {
		name := laneName(p, r.home)
		cursor, err := from.Cursor(ctx, name)
		if err != nil {
			return err
		}
		r.lanes = append(r.lanes, lane{name: name, cursor: cursor})
	}
	unreached, err := r.admit(ctx, r.layout)
	switch {
	case err != nil:
		return err
	case len(unreached) == len(r.lanes), len(unreached) > 0 && ctx.Err() != nil:
		return unreached[0]
	case len(unreached) > 0:
		r.log.Warn("cannot reach some partitions, and will read the others meanwhile", "count", len(unreached), "error", unreached[0])
	}
	return nil
}

// OnBrokerE2E ends the reader when a fetch loses its connection. The client would go on by
// itself, though a broker that has restarted may have lost records and reused their offsets.
func (r *reader) OnBrokerE2E(_ kgo.BrokerMetadata, key int16, e2e kgo.BrokerE2E) {
	err := e2e.Err()
	if key == kmsg.Fetch.Int16() && err != nil && !errors.Is(err, context.Canceled) {
		r.fail(fmt.Errorf("a fetch has lost its connection: %w", err))
	}
}

func (r *reader) watch() error {
	for range pace.Ticks(r.life, checkEvery) {
		now, err := r.broker.lookUp(r.life, r.client)
		if err != nil {
			return err
		}
		if now.id != r.layout.id || len(now.leaders) != len(r.lanes) {
			return errors.New("the topic has gained partitions, or has another id")
		}
		if _, err := r.admit(r.life, now); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) Read(ctx context.Context) ([]fabric.Record, error) {
	if time.Since(r.polledAt) > maxPause {
		return nil, errors.New("the reader has paused for so long that the topic must be checked again")
	}
	polling, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.life, cancel)()
	r.records = r.records[:0]
	r.takeAnchors()
	for len(r.records) == 0 {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err := r.poll(polling); err != nil {
			return nil, err
		}
	}
	return r.records, nil
}

func (r *reader) takeAnchors() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.records = append(r.records, r.anchors...)
	r.anchors = nil
}

func (r *reader) poll(ctx context.Context) error {
	r.lent.EachRecord((*kgo.Record).Recycle)
	r.lent = r.client.PollFetches(ctx)
	r.polledAt = time.Now()
	if r.life.Err() != nil {
		return context.Cause(r.life)
	}
	if err := r.lent.Err(); err != nil && !errors.Is(err, ctx.Err()) {
		return r.broker.denied(err, "Read", "")
	}
	r.takeAnchors()
	for fetched := range r.lent.RecordsAll() {
		l := &r.lanes[fetched.Partition]
		r.records = append(r.records, recordOf(fetched))
		record := &r.records[len(r.records)-1]
		record.Lost = l.lost
		l.lost = 0
		if err := l.cursor.Stamp(record); err != nil {
			return err
		}
	}
	return nil
}

func (*reader) Ack(int) error { return nil }

func (r *reader) Close() {
	r.fail(nil)
	r.watching.Wait()
	r.client.Close()
}
