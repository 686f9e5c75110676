package nats

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	natsio "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
)

const (
	batchIDHeader       = "Nats-Batch-Id"
	batchSequenceHeader = "Nats-Batch-Sequence"
	batchCommitHeader   = "Nats-Batch-Commit"

	headerBytes = 200 // the most that a message's headers take, besides the stream's name

	batchIncomplete jetstream.ErrorCode = 10176
	batchTooLarge   jetstream.ErrorCode = 10199
	regrowEvery                         = 30 * time.Second

	// A stream in files with one replica stages each batch in new files, which takes
	// as long as sending about this many messages one by one.
	minStagedBatch = 32
)

// writer sends atomic batches, each on the condition that the publisher's last
// message in the stream is the one that it knows of. Other publishers' messages
// come between, so it learns that sequence only from the answer to the last batch.
//
// A publisher has one subject: with one for each partition, the servers take half as long again.
type writer struct {
	broker          *broker
	conn            *session
	stream, subject string
	maxBody         int
	staged          bool

	tail    transport.Position
	lastSeq uint64 // the stream's sequence for the publisher's last message
	id      string
	batches uint64

	retention fabric.Retention
	grownAt   time.Time
}

func (b *broker) NewWriter(ctx context.Context, publisher string) (fabric.Writer, error) {
	conn, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	info := conn.stream.CachedInfo()
	config := info.Config
	w := &writer{
		broker: b, conn: conn, stream: config.Name, subject: config.Name + ".from." + publisher, maxBody: int(conn.MaxPayload()),
		id: rand.Text()[:10], staged: config.Replicas <= 1 && config.Storage == jetstream.FileStorage,
		retention: fabric.Retention{Latest: info.State.LastSeq}, grownAt: time.Now(),
	}
	if config.MaxMsgSize > 0 {
		w.maxBody = min(w.maxBody, int(config.MaxMsgSize))
	}
	w.maxBody -= headerBytes + len(w.stream)
	if config.AllowAtomicPublish {
		err = conn.within(ctx, w.findTail)
	} else {
		err = fmt.Errorf("stream %s must have allow_atomic set, which needs NATS 2.12 or later", w.stream)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return w, nil
}

// findTail may get a stale answer. The first Write then fails.
func (w *writer) findTail(ctx context.Context) error {
	last, err := w.conn.stream.GetLastMsgForSubject(ctx, w.subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return w.findRemoved(ctx)
	} else if err != nil {
		return err
	}
	w.lastSeq = last.Sequence
	w.tail = fabric.PositionOf(last.Data)
	if w.tail.Seq == 0 {
		return fmt.Errorf("message %d of the stream is on the subject %s, and is not that publisher's", last.Sequence, last.Subject)
	}
	return nil
}

// findRemoved follows the look for the tail, so it covers whatever could have hidden that.
func (w *writer) findRemoved(ctx context.Context) error {
	info, err := w.conn.stream.Info(ctx)
	if err == nil {
		w.retention.Removed = max(info.State.FirstSeq, 1) - 1
	}
	return err
}

func (w *writer) Tail() transport.Position { return w.tail }

// Retention is in the stream's sequences.
func (w *writer) Retention() fabric.Retention { return w.retention }

func (w *writer) Write(ctx context.Context, messages []fabric.Outgoing) (int, error) {
	batch := max(w.broker.batch>>w.broker.halvings.Load(), 1)
	count := 0
	bytes := 0
	for count < min(len(messages), batch) && len(messages[count].Body) <= w.maxBody {
		bytes += len(messages[count].Body) + headerBytes
		count++
	}
	if count == 0 {
		return 0, fmt.Errorf("%w of %d bytes: see the server's max_payload and the stream's max_msg_size", fabric.ErrTooLarge, w.maxBody)
	} else if w.staged && count < min(minStagedBatch, batch) {
		count = 1
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, w.broker.timeout.For(bytes))
	defer cancel()
	answer, err := w.send(ctx, messages[:count])
	if err == nil {
		err = w.readAck(answer.Data)
	}
	w.broker.timeout.Note(time.Since(began), err)
	if err != nil {
		w.noteFailure(err, count)
		return 0, w.conn.explain(err)
	}
	w.noteSuccess()
	return count, nil
}

// noteFailure makes batches smaller if the server may have refused one for its size. The server
// drops a batch at the first message over its limit, and to the last says only that it is incomplete.
func (w *writer) noteFailure(err error, count int) {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	w.retention.Unanswered = !refused
	if !refused || refusal.ErrorCode != batchIncomplete && refusal.ErrorCode != batchTooLarge {
		return
	}
	for w.broker.batch>>w.broker.halvings.Load() > max(count/2, 1) {
		w.broker.halvings.Add(1)
	}
}

// noteSuccess tries larger batches now and then, since an election also leaves a batch incomplete.
func (w *writer) noteSuccess() {
	halvings := w.broker.halvings.Load()
	if halvings > 0 && time.Since(w.grownAt) > regrowEvery {
		w.grownAt = time.Now()
		w.broker.halvings.CompareAndSwap(halvings, halvings-1)
	}
}

func (w *writer) send(ctx context.Context, messages []fabric.Outgoing) (*natsio.Msg, error) {
	w.batches++
	id, sequence := []string{w.id + strconv.FormatUint(w.batches, 36)}, []string{""}
	m := &natsio.Msg{Subject: w.subject, Header: natsio.Header{
		jetstream.ExpectedStreamHeader:      {w.stream},
		jetstream.ExpectedLastSubjSeqHeader: {strconv.FormatUint(w.lastSeq, 10)},
	}}
	for i := 0; ; i++ {
		m.Data = messages[i].Body
		if len(messages) == 1 {
			return w.conn.RequestMsgWithContext(ctx, m)
		}
		sequence[0] = strconv.Itoa(i + 1)
		m.Header[batchIDHeader], m.Header[batchSequenceHeader] = id, sequence
		if i == len(messages)-1 {
			m.Header[batchCommitHeader] = []string{"1"}
			return w.conn.RequestMsgWithContext(ctx, m)
		} else if err := w.conn.PublishMsg(m); err != nil {
			return nil, err
		} else if i == 0 {
			clear(m.Header)
		}
	}
}

func (w *writer) readAck(text []byte) error {
	var ack struct {
		Error *jetstream.APIError
		Seq   uint64
	}
	err := json.Unmarshal(text, &ack)
	if err != nil || ack.Error == nil && ack.Seq == 0 {
		return fmt.Errorf("the answer to a publish was %.100q", text)
	} else if ack.Error != nil {
		return ack.Error
	}
	w.lastSeq = ack.Seq
	w.retention.Latest = ack.Seq
	return nil
}

func (w *writer) Close() { w.conn.Close() }
