package nats

import (
	"context"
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
	heartbeat        = answerTimeout / 4
	maxReadRecords   = 1024
	minProgressBytes = 512
)

// reader has a push consumer of its own, which takes no acks. Flow control bounds
// what the server sends ahead, to 32 MiB.
type reader struct {
	conn      *session
	inbox     *natsio.Subscription
	cursor    *fabric.Cursor
	anchor    []fabric.Record
	last      uint64 // the sequence of the last record read, or 0
	delivered uint64 // how many messages the consumer has sent, by its own numbering
	records   []fabric.Record
}

func (b *broker) NewReader(ctx context.Context, from fabric.Reading) (fabric.Reader, error) {
	cursor, err := from.Cursor(ctx, b.address.Topic)
	if err != nil {
		return nil, err
	}
	conn, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	err = cursor.Seek(ctx, conn.lane(cursor.Watermark()))
	r := &reader{conn: conn, cursor: cursor, anchor: cursor.Anchor(), last: cursor.After().Seq}
	if err == nil {
		err = conn.within(ctx, r.subscribe)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return r, nil
}

// subscribe lets the consumer deliver only once the stream is known to be the one that was checked.
func (r *reader) subscribe(ctx context.Context) error {
	inbox := r.conn.NewInbox()
	_, err := r.conn.stream.CreatePushConsumer(ctx, jetstream.ConsumerConfig{
		DeliverSubject: inbox, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: r.last + 1,
		AckPolicy: jetstream.AckNonePolicy, FlowControl: true, IdleHeartbeat: heartbeat,
		Replicas: 1, MemoryStorage: true, InactiveThreshold: 2 * answerTimeout,
	})
	if err != nil {
		return err
	}
	if err := r.conn.checkSame(ctx); err != nil {
		return err
	}
	r.inbox, err = r.conn.SubscribeSync(inbox)
	if err != nil {
		return err
	}
	return r.inbox.SetPendingLimits(-1, -1)
}

func (r *reader) Read(ctx context.Context) ([]fabric.Record, error) {
	r.records = append(r.records[:0], r.anchor...)
	r.anchor = nil
	for len(r.records) < maxReadRecords {
		pending, _, err := r.inbox.Pending()
		var m *natsio.Msg
		switch {
		case pending == 0 && len(r.records) > 0:
			return r.records, nil
		case err != nil:
		case pending == 0:
			m, err = r.await(ctx)
		default:
			m, err = r.inbox.NextMsg(time.Second)
		}
		if err == nil {
			err = r.take(m)
		}
		if err != nil {
			return nil, r.conn.explain(err)
		}
	}
	return r.records, nil
}

// await goes on for as long as bytes arrive, since one message can take long on a slow link.
func (r *reader) await(ctx context.Context) (*natsio.Msg, error) {
	for {
		received := r.conn.socket.Received()
		brief, cancel := context.WithTimeout(ctx, answerTimeout)
		m, err := r.inbox.NextMsgWithContext(brief)
		timedOut := err != nil && brief.Err() != nil && ctx.Err() == nil
		cancel()
		if !timedOut {
			return m, err
		}
		// A few bytes are only the server's ping, or the end of the last message.
		if r.conn.socket.Received()-received < minProgressBytes {
			return nil, errSilent
		}
	}
}

func (r *reader) take(m *natsio.Msg) error {
	// A stored message keeps its own subject, whatever its headers claim.
	if m.Subject == r.inbox.Subject {
		return r.obey(m)
	}
	meta, err := m.Metadata()
	if err != nil {
		return err
	}
	r.delivered++
	if meta.Sequence.Consumer != r.delivered || meta.Sequence.Stream <= r.last {
		return errDropped
	}
	seq := meta.Sequence.Stream
	r.records = append(r.records, fabric.Record{Body: m.Data, Position: transport.Position{Seq: seq}, UnixMicros: meta.Timestamp.UnixMicro()})
	record := &r.records[len(r.records)-1]
	if r.last != 0 {
		record.Lost = seq - r.last - 1
	}
	r.last = seq
	return r.cursor.Stamp(record)
}

var errDropped = errors.New("a message was dropped on its way from the server")

// obey answers flow control, and checks a heartbeat.
func (r *reader) obey(m *natsio.Msg) error {
	const control = "100"
	if status := m.Header.Get("Status"); status != control {
		return fmt.Errorf("the consumer has ended: %s %s", status, m.Header.Get("Description"))
	} else if m.Reply != "" {
		return r.conn.Publish(m.Reply, nil)
	}
	sent, err := strconv.ParseUint(m.Header.Get("Nats-Last-Consumer"), 10, 64)
	if err == nil && sent > r.delivered {
		return errDropped
	} else if stalled := m.Header.Get("Nats-Consumer-Stalled"); stalled != "" {
		return r.conn.Publish(stalled, nil)
	}
	return nil
}

func (*reader) Ack(int) error { return nil }

func (r *reader) Close() { r.conn.Close() }
