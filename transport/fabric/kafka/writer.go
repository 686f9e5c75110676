package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
)

const (
	tailFormat = "tandem/1 %d:%d"

	defaultBatchBytes = 1_000_000 // for a topic whose limit may not be read
	maxBatchBytes     = 8 * transport.MaxMessageBytes
	minBatchBytes     = 512              // the least that the client takes
	framingBytes      = 128              // the most that a batch with one record adds to its key and body
	recordBytes       = 16               // about what each further record adds
	maxTransaction    = 15 * time.Minute // the default transaction.max.timeout.ms
	busyDelay         = 2 * time.Millisecond
)

// writer makes each Write a transaction. That also commits the position of its last
// message, as the metadata of an offset of the group that has the transactional id
// for its name. So the tail is found without a search of every partition, until that expires.
// The offset itself is -1, which tools take for none, so a publisher's group shows no lag.
type writer struct {
	client     *kgo.Client
	broker     *broker
	topic, id  string
	publisher  string
	partitions int
	limit      int // the topic's on a batch, or 0 if it may not be read
	producer   producer
	tail       transport.Position
	trimmed    bool // SearchTail has found that retention has removed records
	unanswered bool
	records    []kgo.Record // reused, since a writer ends with its first failure
}

type producer struct {
	id    int64
	epoch int16
}

func (b *broker) NewWriter(ctx context.Context, publisher string) (fabric.Writer, error) {
	w := &writer{broker: b, topic: b.topic, id: "tandem." + b.topic + "." + publisher, publisher: publisher}
	err := w.survey(ctx, b)
	if err != nil {
		return nil, err
	}
	timeout := min(b.timeout.Longest(), maxTransaction/2)
	w.client, err = b.connect(
		kgo.TransactionalID(w.id), kgo.TransactionTimeout(2*timeout), kgo.RequestTimeoutOverhead(timeout), kgo.ConcurrentTransactionsBackoff(busyDelay),
		// Later versions change the epoch at each commit, and the client does not say which kind a request must be.
		kgo.MaxVersions(kversion.V3_7_0()),
		kgo.DefaultProduceTopic(b.topic), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(int32(cmp.Or(w.limit, maxBatchBytes))),
		kgo.ManualFlushing(), kgo.MaxBufferedRecords(1<<30), // the caller bounds a Write
	)
	if err != nil {
		return nil, err
	}
	// Taking the id fences its last holder, and settles any transaction that the holder left open.
	w.producer.id, w.producer.epoch, err = w.client.ProducerID(ctx)
	if err == nil {
		err = w.findTail(ctx)
	}
	if err != nil {
		w.Close()
		return nil, b.denied(err, "Describe", w.id)
	}
	return w, nil
}

// survey counts the topic's partitions, and reads its limit if it may.
func (w *writer) survey(ctx context.Context, b *broker) error {
	client, err := b.connect()
	if err != nil {
		return err
	}
	defer client.Close()
	found, err := b.describe(ctx, client)
	if err != nil {
		return err
	}
	w.partitions = len(found.leaders)
	topics, err := kadm.NewClient(client).DescribeTopicConfigs(ctx, b.topic)
	for _, topic := range topics {
		for _, config := range topic.Configs {
			limit, _ := strconv.Atoi(config.MaybeValue())
			if config.Key == "max.message.bytes" && limit >= minBatchBytes {
				w.limit = min(limit, maxBatchBytes)
			}
		}
	}
	if errors.As(err, new(*kadm.AuthError)) {
		return nil
	}
	return err
}

func (w *writer) findTail(ctx context.Context) error {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.RequireStable = w.id, true
	request.Topics = []kmsg.OffsetFetchRequestTopic{{Topic: w.topic, Partitions: []int32{0}}}
	return whileBusy(ctx, func() error {
		answer, err := request.RequestWith(ctx, w.client)
		if err != nil {
			return err
		}
		err = kerr.ErrorForCode(answer.ErrorCode)
		if errors.Is(err, kerr.GroupIDNotFound) {
			return nil
		} else if err != nil || len(answer.Topics) != 1 || len(answer.Topics[0].Partitions) != 1 {
			return cmp.Or(err, errors.New("the broker did not give the publisher's position"))
		}
		committed := answer.Topics[0].Partitions[0]
		if committed.ErrorCode != 0 || committed.Offset < 0 && (committed.Metadata == nil || *committed.Metadata == "") {
			return kerr.ErrorForCode(committed.ErrorCode)
		} else if committed.Metadata != nil {
			_, err = fmt.Sscanf(*committed.Metadata, tailFormat, &w.tail.Epoch, &w.tail.Seq)
		}
		if err != nil || w.tail.Seq == 0 {
			return fmt.Errorf("the offset of group %s was not committed by this version of Tandem", w.id)
		}
		return nil
	})
}

// whileBusy repeats a request for as long as the last transaction is still being ended.
func whileBusy(ctx context.Context, request func() error) error {
	for {
		err := request()
		if !errors.Is(err, kerr.ConcurrentTransactions) && !errors.Is(err, kerr.UnstableOffsetCommit) {
			return err
		}
		if pace.Sleep(ctx, busyDelay) != nil {
			return err
		}
	}
}

func (w *writer) Tail() transport.Position { return w.tail }

func (w *writer) Write(ctx context.Context, messages []fabric.Outgoing) (int, error) {
	count, bytes := w.fit(messages)
	if count == 0 {
		return 0, fmt.Errorf("%w of %d bytes: see the topic's max.message.bytes", fabric.ErrTooLarge, w.limit-framingBytes)
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, w.broker.timeout.For(bytes))
	defer cancel()
	err := w.transact(ctx, messages[:count])
	w.broker.timeout.Note(time.Since(began), err)
	switch {
	case err == nil:
		return count, nil
	case !errors.Is(err, kerr.MessageTooLarge) && !errors.Is(err, kerr.RecordListTooLarge):
		w.unanswered = true
	case count == 1:
		return 0, fmt.Errorf("%w: see the topic's max.message.bytes", fabric.ErrTooLarge)
	default:
		w.broker.batchBytes.Store(int64(bytes / 2))
	}
	return 0, err
}

// fit returns how many messages to put in one transaction. If the topic's limit is
// known, the client keeps each batch within it. If not, only a small transaction can.
func (w *writer) fit(messages []fabric.Outgoing) (count, bytes int) {
	guess := int(w.broker.batchBytes.Load())
	for i := range messages {
		size := len(messages[i].Key) + len(messages[i].Body)
		if w.limit > 0 && size+framingBytes > w.limit || w.limit == 0 && i > 0 && bytes+size > guess {
			return i, bytes
		}
		bytes += size + recordBytes
	}
	return len(messages), bytes
}

// transact leaves a transaction that fails to the next writer, which aborts it by opening.
func (w *writer) transact(ctx context.Context, messages []fabric.Outgoing) error {
	if err := w.client.BeginTransaction(); err != nil {
		return err
	}
	w.records = slices.Grow(w.records[:0], len(messages))
	records := w.records[:len(messages)]
	failures := make(chan error, 1)
	now := time.Now()
	note := func(_ *kgo.Record, err error) {
		if err != nil && len(failures) == 0 { // the client calls one at a time
			failures <- err
		}
	}
	for i, m := range messages {
		records[i] = kgo.Record{Key: m.Key, Value: m.Body, Timestamp: now, Partition: int32(int(m.Partition) % w.partitions)}
		w.client.Produce(ctx, &records[i], note)
	}
	committed := make(chan error, 1)
	last := messages[len(messages)-1].Position
	go func() { committed <- w.broker.denied(w.commitTail(ctx, last), "Read", w.id) }()
	if err := cmp.Or(w.client.Flush(ctx), <-committed); err != nil {
		return err
	} else if len(failures) > 0 {
		return w.broker.denied(<-failures, "Write", w.id)
	}
	// Had the client taken the id afresh, it would have passed the fence without a look at the tail.
	id, epoch, err := w.client.ProducerID(ctx)
	if err != nil || (producer{id, epoch}) != w.producer {
		return cmp.Or(err, error(kerr.ProducerFenced))
	}
	return w.client.EndTransaction(ctx, kgo.TryCommit)
}

func (w *writer) commitTail(ctx context.Context, tail transport.Position) error {
	add := kmsg.NewPtrAddOffsetsToTxnRequest()
	add.TransactionalID = w.id
	add.Group = w.id
	add.ProducerID = w.producer.id
	add.ProducerEpoch = w.producer.epoch
	err := whileBusy(ctx, func() error {
		answer, err := add.RequestWith(ctx, w.client)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(answer.ErrorCode)
	})
	if err != nil {
		return err
	}
	offset := kmsg.NewTxnOffsetCommitRequestTopicPartition()
	offset.Offset = -1
	offset.Metadata = new(fmt.Sprintf(tailFormat, tail.Epoch, tail.Seq))
	commit := kmsg.NewPtrTxnOffsetCommitRequest()
	commit.TransactionalID = w.id
	commit.Group = w.id
	commit.ProducerID = w.producer.id
	commit.ProducerEpoch = w.producer.epoch
	commit.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: w.topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{offset}}}
	answer, err := commit.RequestWith(ctx, w.client)
	if err != nil || len(answer.Topics) != 1 || len(answer.Topics[0].Partitions) != 1 {
		return cmp.Or(err, errors.New("the broker did not commit the publisher's position"))
	}
	return kerr.ErrorForCode(answer.Topics[0].Partitions[0].ErrorCode)
}

func (w *writer) Close() { w.client.Close() }
