package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tandem-platform/tandem/transport/fabric"
)

// offsetsKept is the least that a broker is taken to keep a group's offsets. offsets.retention.minutes
// is 7 days by default, and was 1 day before Kafka 2.0.
const offsetsKept = 24 * time.Hour

// Retention is in seconds. A topic that has lost no record hides nothing from SearchTail.
func (w *writer) Retention() fabric.Retention {
	r := fabric.Retention{Latest: uint64(time.Now().Unix()), Unanswered: w.unanswered}
	if w.trimmed {
		r.Removed = uint64(time.Now().Add(-offsetsKept).Unix())
	}
	return r
}

// SearchTail reads the topic, since a group's offsets expire whether or not its messages do.
func (w *writer) SearchTail(ctx context.Context, since time.Time) error {
	client, err := w.broker.connect(
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.FetchMaxBytes(fetchBytes),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()), // if retention overtakes the search
	)
	if err != nil {
		return err
	}
	defer client.Close()
	ends, err := w.startSearch(ctx, client, since)
	for err == nil && len(ends) > 0 {
		err = w.searchOn(ctx, client, ends)
	}
	return w.broker.denied(err, "Read", w.id)
}

// startSearch returns the offset at which the search of each partition ends.
func (w *writer) startSearch(ctx context.Context, client *kgo.Client, since time.Time) (map[int32]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	topic := w.broker.topic
	admin := kadm.NewClient(client)
	starts, err := admin.ListStartOffsets(ctx, topic)
	err = cmp.Or(err, starts.Error())
	starts.Each(func(start kadm.ListedOffset) { w.trimmed = w.trimmed || start.Offset > 0 })
	if err == nil && !since.IsZero() {
		starts, err = admin.ListOffsetsAfterMilli(ctx, since.UnixMilli(), topic)
		err = cmp.Or(err, starts.Error())
	}
	if err != nil {
		return nil, err
	}
	listed, err := admin.ListEndOffsets(ctx, topic)
	err = cmp.Or(err, listed.Error())
	if err != nil {
		return nil, err
	}
	ends := map[int32]int64{}
	offsets := map[int32]kgo.Offset{}
	for p, start := range starts[topic] {
		if end := listed[topic][p].Offset; start.Offset < end {
			ends[p] = end
			offsets[p] = kgo.NewOffset().At(start.Offset)
		}
	}
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{topic: offsets})
	return ends, nil
}

func (w *writer) searchOn(ctx context.Context, client *kgo.Client, ends map[int32]int64) error {
	// Another publisher's open transaction holds the search up until it ends.
	timeout := 3 * w.broker.timeout.Longest()
	brief, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	fetches := client.PollFetches(brief)
	err := fetches.Err()
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		w.broker.timeout.Note(math.MaxInt64, err)
		return fmt.Errorf("the search for the publisher's last message got nothing for %v", timeout)
	}
	for record := range fetches.RecordsAll() {
		publisher, at := fabric.StampOf(record.Value)
		if string(publisher) == w.publisher && at.After(w.tail) {
			w.tail = at
		}
		if record.Offset+1 >= ends[record.Partition] {
			delete(ends, record.Partition)
		}
	}
	return err
}
