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
	heartbeat      = answerTimeout / 4
	maxReadRecords = 1024
)

var errSilent = errors.New("the server has gone silent")

// reader has a push consumer of its own, which takes no acks. Flow control bounds
// what the server sends ahead, to 32 MiB.
type reader struct {
	conn      *natsio.Conn
	inbox     *natsio.Subscription
	lane      string
	last      transport.Position // of the last record read; its sequence is 0 if nothing has been
	delivered uint64             // how many messages the consumer has sent, by its own numbering
	records   []fabric.Record
}

func (b *broker) NewReader(ctx context.Context, from fabric.Reading) (fabric.Reader, error) {
	watermark, err := from.Resume(ctx, b.address.Topic) // before the stream's state is read, so that the state is no older
	if err != nil {
		return nil, err
	}
	conn, stream, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	r := &reader{conn: conn, lane: b.address.Topic}
	r.last, err = start(stream.CachedInfo(), watermark)
	if err == nil {
		err = r.subscribe(ctx, stream)
	}
	if err != nil {
		conn.Close()
		return nil, explain(conn, err)
	}
	return r, nil
}

// start returns the position after which to read. The epoch is when the stream was made.
func start(stream *jetstream.StreamInfo, watermark transport.Position) (transport.Position, error) {
	switch epoch := uint64(stream.Created.UnixMicro()); {
	case epoch > watermark.Epoch:
		return transport.Position{Epoch: epoch}, nil
	case epoch < watermark.Epoch:
		return watermark, fmt.Errorf("the stream was made at %v, before the one of its name that has been read already", stream.Created)
	case stream.State.LastSeq < watermark.Seq:
		return watermark, fmt.Errorf("the stream has lost messages: it ends at %d, and has been read to %d; those that take their places will be passed over", stream.State.LastSeq, watermark.Seq)
	}
	return watermark, nil
}

func (r *reader) subscribe(ctx context.Context, stream jetstream.Stream) (err error) {
	if r.inbox, err = r.conn.SubscribeSync(r.conn.NewInbox()); err != nil {
		return err
	} else if err = r.inbox.SetPendingLimits(-1, -1); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	_, err = stream.CreatePushConsumer(ctx, jetstream.ConsumerConfig{
		DeliverSubject: r.inbox.Subject, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: r.last.Seq + 1,
		AckPolicy: jetstream.AckNonePolicy, FlowControl: true, IdleHeartbeat: heartbeat,
		Replicas: 1, MemoryStorage: true, InactiveThreshold: 2 * answerTimeout,
	})
	return err
}

func (r *reader) Read(ctx context.Context) ([]fabric.Record, error) {
	r.records = r.records[:0]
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
			return nil, explain(r.conn, err)
		}
	}
	return r.records, nil
}

func (r *reader) await(ctx context.Context) (*natsio.Msg, error) {
	brief, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	m, err := r.inbox.NextMsgWithContext(brief)
	if err != nil && brief.Err() != nil && ctx.Err() == nil {
		err = errSilent
	}
	return m, err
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
	if meta.Sequence.Consumer != r.delivered || meta.Sequence.Stream <= r.last.Seq {
		return errDropped
	}
	record := fabric.Record{Body: m.Data, Lane: r.lane, Position: transport.Position{Epoch: r.last.Epoch, Seq: meta.Sequence.Stream}}
	if r.last.Seq != 0 {
		record.Lost = record.Position.Seq - r.last.Seq - 1
	}
	r.last, r.records = record.Position, append(r.records, record)
	return nil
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
