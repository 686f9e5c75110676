package amqp

import (
	"bytes"
	"context"
	"sync"

	goamqp "github.com/Azure/go-amqp"

	"github.com/tandem-platform/tandem/transport/fabric"
)

// reader holds at most a window of messages: the library renews credit only for those that are acked.
type reader struct {
	*connection
	broker   *broker
	receiver *goamqp.Receiver
	records  []fabric.Record

	mutex   sync.Mutex
	unacked []*goamqp.Message
}

func (b *broker) NewReader(ctx context.Context, from fabric.Reading) (_ fabric.Reader, err error) {
	r := &reader{broker: b}
	r.connection, err = b.connect(ctx, func(ctx context.Context, c *connection) error {
		source, err := b.source(ctx, c, from.Consumer)
		if err == nil {
			r.receiver, err = c.session.NewReceiver(ctx, source, &goamqp.ReceiverOptions{
				Credit: int32(b.window), RequestedSenderSettleMode: goamqp.SenderSettleModeUnsettled.Ptr(),
				SourceCapabilities: b.capabilities(c),
			})
		}
		return err
	})
	if err != nil {
		return nil, b.explainDenial(err, "receive from "+b.Topic)
	}
	return r, nil
}

func (r *reader) Read(ctx context.Context) ([]fabric.Record, error) {
	m, err := r.receiver.Receive(ctx, nil)
	if err != nil {
		return nil, r.broker.explainDenial(err, "receive from "+r.broker.Topic)
	}
	clear(r.records)
	r.records = r.records[:0]
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for ; m != nil; m = r.receiver.Prefetched() {
		r.records, r.unacked = append(r.records, fabric.Record{Body: body(m)}), append(r.unacked, m)
	}
	return r.records, nil
}

// body is empty for a message that is neither bytes nor text.
func body(m *goamqp.Message) []byte {
	switch value := m.Value.(type) {
	case string: // as JMS sends a TextMessage
		return []byte(value)
	case []byte:
		return value
	}
	if len(m.Data) == 1 {
		return m.Data[0]
	}
	return bytes.Join(m.Data, nil)
}

func (r *reader) Ack(count int) error {
	r.mutex.Lock()
	due := r.unacked[:count]
	r.unacked = r.unacked[count:]
	r.mutex.Unlock()
	defer clear(due)
	for _, m := range due {
		// It waits only for the socket, which closes if the broker goes silent.
		if err := r.receiver.AcceptMessage(context.Background(), m); err != nil {
			return err
		}
	}
	return nil
}
