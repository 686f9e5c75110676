package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
)

const (
	fetchBytes = 4 << 20

	// The client retries in silence, and would not tell of new partitions.
	checkEvery = 3 * time.Second
)

// reader gives each partition a lane, in which a position is one more than the offset.
// A lane's name has the topic's id, so a topic that is made again is read from its start.
type reader struct {
	broker    *broker
	client    *kgo.Client
	layout    layout
	lanes     []lane
	checkedAt time.Time
	records   []fabric.Record
	lent      kgo.Fetches // the pooled memory that records points into
}

type lane struct {
	name string
	// Offsets skip by themselves, over aborted and compacted records. So only those
	// that were found to be below the log's start count as lost.
	lost uint64
}

func (b *broker) NewReader(ctx context.Context, from fabric.Reading) (fabric.Reader, error) {
	client, err := b.connect(
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxWait(time.Second), kgo.WithPools(new(fetchPool)),
	)
	if err != nil {
		return nil, err
	}
	r := &reader{broker: b, client: client, checkedAt: time.Now()}
	r.layout, err = b.describe(ctx, client)
	if err == nil {
		err = r.assign(ctx, from)
	}
	if err != nil {
		client.Close()
		return nil, err
	}
	return r, nil
}

func (r *reader) assign(ctx context.Context, from fabric.Reading) error {
	var watermarks []int64 // read before the partitions' offsets, so that those are no older
	for p := range r.layout.partitions {
		r.lanes = append(r.lanes, lane{name: fmt.Sprintf("%d@%v", p, r.layout.id)})
		watermark, err := from.Resume(ctx, r.lanes[p].name)
		if err != nil {
			return err
		}
		watermarks = append(watermarks, int64(watermark.Seq))
	}
	topic, admin := r.broker.topic, kadm.NewClient(r.client)
	starts, err := admin.ListStartOffsets(ctx, topic)
	if err = cmp.Or(err, starts.Error()); err != nil {
		return err
	}
	ends, err := admin.ListEndOffsets(ctx, topic)
	if err = cmp.Or(err, ends.Error()); err != nil {
		return err
	}
	offsets := map[int32]kgo.Offset{}
	for p := range int32(r.layout.partitions) {
		next := watermarks[p]
		start := starts[topic][p].Offset
		end := ends[topic][p].Offset
		if next > end {
			return fmt.Errorf("partition %d has lost messages: it ends at %d, and has been read to %d; those that take their places will be passed over", p, end, next)
		} else if next > 0 && next < start {
			r.lanes[p].lost = uint64(start - next)
		}
		offsets[p] = kgo.NoResetOffset().At(max(next, start))
	}
	r.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{topic: offsets})
	return nil
}

func (r *reader) Read(ctx context.Context) (_ []fabric.Record, err error) {
	r.records = r.records[:0]
	for len(r.records) == 0 && err == nil {
		switch {
		case ctx.Err() != nil:
			err = ctx.Err()
		case time.Since(r.checkedAt) >= checkEvery:
			err = r.check(ctx)
		default:
			err = r.poll(ctx)
		}
	}
	return r.records, err
}

func (r *reader) check(ctx context.Context) error {
	now, err := r.broker.lookUp(ctx, r.client)
	r.checkedAt = time.Now()
	if err == nil && now != r.layout {
		return errors.New("the topic has gained partitions, or has been made again")
	}
	return err
}

func (r *reader) poll(ctx context.Context) error {
	ctx, cancel := context.WithDeadline(ctx, r.checkedAt.Add(checkEvery))
	defer cancel()
	r.lent.EachRecord((*kgo.Record).Recycle)
	r.lent = r.client.PollFetches(ctx)
	if err := r.lent.Err(); err != nil && !errors.Is(err, ctx.Err()) {
		return err
	}
	for record := range r.lent.RecordsAll() {
		l := &r.lanes[record.Partition]
		r.records = append(r.records, fabric.Record{
			Body: record.Value, Lane: l.name, Position: transport.Position{Epoch: 1, Seq: uint64(record.Offset) + 1},
			Lost: l.lost, Filler: record.Attrs.IsControl(),
		})
		l.lost = 0
	}
	return nil
}

func (*reader) Ack(int) error { return nil }

func (r *reader) Close() { r.client.Close() }
