package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
)

// The timestamps that stand for a partition's bounds.
const (
	earliest = -2
	latest   = -1
)

func laneName(partition int, home kadm.TopicID) string { return fmt.Sprintf("%d@%v", partition, home) }

// findHome returns the id in the lanes' names. It is the topic's when the consumer first
// read it, which was zero before Kafka 2.8, and it stays the same when the topic's changes.
func findHome(ctx context.Context, from fabric.Reading, topic layout) (kadm.TopicID, error) {
	return from.Pin(ctx, "home", func() ([16]byte, error) {
		for _, id := range []kadm.TopicID{topic.id, {}} {
			for p := range topic.leaders {
				watermark, err := from.Resume(ctx, laneName(p, id))
				if err != nil || watermark.Seq != 0 {
					return id, err
				}
			}
		}
		return topic.id, nil
	})
}

// leader is the broker that leads some partitions. Its requests are not retried, so it holds up no other's.
type leader struct {
	broker *broker
	node   *kgo.Broker
	id     kadm.TopicID
}

// offsets returns one bound of each partition. The end is the high watermark.
func (l leader) offsets(ctx context.Context, partitions []int32, bound int64) (map[int32]kmsg.ListOffsetsResponseTopicPartition, error) {
	topic := kmsg.ListOffsetsRequestTopic{Topic: l.broker.topic}
	for _, p := range partitions {
		wanted := kmsg.NewListOffsetsRequestTopicPartition()
		wanted.Partition = p
		wanted.Timestamp = bound
		topic.Partitions = append(topic.Partitions, wanted)
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{topic}
	answer, err := request.RequestWith(ctx, l.node)
	if err != nil || len(answer.Topics) != 1 || len(answer.Topics[0].Partitions) != len(partitions) {
		return nil, cmp.Or(err, errors.New("the broker did not give the partitions' offsets"))
	}
	found := map[int32]kmsg.ListOffsetsResponseTopicPartition{}
	for _, p := range answer.Topics[0].Partitions {
		found[p.Partition] = p
	}
	return found, nil
}

// lane describes a partition, in which a sequence is one more than the offset.
func (l leader) lane(home kadm.TopicID, start, end kmsg.ListOffsetsResponseTopicPartition) (fabric.Lane, error) {
	return fabric.Lane{
		Identity: xxhash.Sum64(l.id[:]), Epoch: 1, Original: l.id == home,
		First: uint64(start.Offset) + 1, Last: uint64(end.Offset),
		Find: func(ctx context.Context, seq uint64) (fabric.Record, error) {
			return l.find(ctx, start.Partition, int64(seq)-1, end.Offset)
		},
	}, kerr.ErrorForCode(cmp.Or(start.ErrorCode, end.ErrorCode))
}

// find returns the first record at or after an offset, committed or not.
func (l leader) find(ctx context.Context, partition int32, offset, end int64) (fabric.Record, error) {
	for offset < end {
		wanted := kmsg.NewFetchRequestTopicPartition()
		wanted.Partition = partition
		wanted.FetchOffset = offset
		wanted.PartitionMaxBytes = 1 // a broker sends the first batch whole, whatever the limit
		request := kmsg.NewPtrFetchRequest()
		request.Topics = []kmsg.FetchRequestTopic{{Topic: l.broker.topic, TopicID: l.id, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
		answer, err := request.RequestWith(ctx, l.node)
		if err != nil || len(answer.Topics) != 1 || len(answer.Topics[0].Partitions) != 1 {
			return fabric.Record{}, cmp.Or(err, errors.New("the broker did not answer a fetch"))
		}
		options := kgo.ProcessFetchPartitionOpts{KeepControlRecords: true, Offset: offset, Topic: l.broker.topic, Partition: partition}
		fetched, next := kgo.ProcessFetchPartition(options, &answer.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
		switch {
		case fetched.Err != nil:
			return fabric.Record{}, l.broker.denied(fetched.Err, "Read", "")
		case len(fetched.Records) > 0:
			return recordOf(fetched.Records[0]), nil
		case next <= offset:
			return fabric.Record{}, fmt.Errorf("the broker has sent nothing for offset %d", offset)
		}
		offset = next // compaction has emptied a batch
	}
	return fabric.Record{}, nil
}

// recordOf passes over a tombstone, which has no value and is only an order to compaction.
func recordOf(r *kgo.Record) fabric.Record {
	return fabric.Record{
		Body: r.Value, Position: transport.Position{Seq: uint64(r.Offset) + 1}, UnixMicros: r.Timestamp.UnixMicro(),
		Filler: r.Value == nil || r.Attrs.IsControl(),
	}
}
