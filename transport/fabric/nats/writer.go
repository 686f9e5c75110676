package nats

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	natsio "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
)

const (
	batchIDHeader       = "Nats-Batch-Id"
	batchSequenceHeader = "Nats-Batch-Sequence"
	batchCommitHeader   = "Nats-Batch-Commit"

	headerBytes = 640 // the most that a message's headers take, with the longest names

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
	conn            *natsio.Conn
	stream, subject string
	batch, maxBody  int
	staged          bool

	tail    transport.Position
	lastSeq uint64 // the stream's sequence for the publisher's last message
	id      string
	batches uint64
}

func (b *broker) NewWriter(ctx context.Context, publisher string) (fabric.Writer, error) {
	conn, stream, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	config := stream.CachedInfo().Config
	w := &writer{
		conn: conn, stream: config.Name, subject: config.Name + ".from." + publisher, batch: b.batch, maxBody: int(conn.MaxPayload()) - headerBytes,
		id: rand.Text()[:10], staged: config.Replicas <= 1 && config.Storage == jetstream.FileStorage,
	}
	if config.MaxMsgSize > 0 {
		w.maxBody = min(w.maxBody, int(config.MaxMsgSize)-headerBytes)
	}
	if !config.AllowAtomicPublish {
		err = fmt.Errorf("stream %s must have allow_atomic set, which needs NATS 2.12 or later", w.stream)
	} else {
		err = w.findTail(ctx, stream)
	}
	if err != nil {
		conn.Close()
		return nil, explain(conn, err)
	}
	return w, nil
}

// findTail may get a stale answer. The first Write then fails.
func (w *writer) findTail(ctx context.Context, stream jetstream.Stream) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	last, err := stream.GetLastMsgForSubject(ctx, w.subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil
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

func (w *writer) Tail() transport.Position { return w.tail }

func (w *writer) Write(ctx context.Context, messages []fabric.Outgoing) (int, error) {
	count := 0
	for count < min(len(messages), w.batch) && len(messages[count].Body) <= w.maxBody {
		count++
	}
	if count == 0 {
		return 0, fmt.Errorf("%w of %d bytes: see the server's max_payload and the stream's max_msg_size", fabric.ErrTooLarge, w.maxBody)
	} else if w.staged && count < min(minStagedBatch, w.batch) {
		count = 1
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	answer, err := w.send(ctx, messages[:count])
	if err == nil {
		err = w.readAck(answer.Data)
	}
	if err != nil {
		return 0, explain(w.conn, err)
	}
	return count, nil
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
	return nil
}

func (w *writer) Close() { w.conn.Close() }
