package mqtt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	paho "github.com/eclipse/paho.mqtt.golang"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/fabric"
)

// Past either of these, a reader leaves its socket unread.
const (
	maxUnread      = 4096
	maxUnreadBytes = 8 << 20
)

const subscriptionRefused = 0x80

type reader struct {
	*connection
	subscribed     *paho.SubscribeToken // nil once its answer has been checked
	records        []fabric.Record
	arrived, taken pace.Signal

	mutex       sync.Mutex
	unread      []paho.Message
	unreadBytes int

	acking  sync.Mutex
	unacked []paho.Message // in the order that they arrived, which MQTT asks of their acks
}

func (b *broker) NewReader(ctx context.Context, from fabric.Reading) (fabric.Reader, error) {
	r := &reader{arrived: pace.NewSignal(), taken: pace.NewSignal()}
	var err error
	if r.connection, err = b.connect(ctx, cmp.Or(b.Params["client-id"], b.clientID("sub", from.Consumer)), r.receive); err != nil {
		return nil, err
	}
	r.subscribed = r.client.Subscribe(b.Topic, atLeastOnce, nil).(*paho.SubscribeToken)
	// The answer may be behind more of a session's messages than a reader holds.
	select {
	case <-r.subscribed.Done():
		err = r.checkSubscription()
	case <-r.arrived:
	case <-r.alive.Done():
		err = context.Cause(r.alive)
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *reader) checkSubscription() error {
	if err := r.subscribed.Error(); err != nil {
		return fmt.Errorf("subscribing: %w", err)
	}
	for _, granted := range r.subscribed.Result() {
		if granted == subscriptionRefused {
			return errors.New("the broker refused the subscription")
		} else if granted < atLeastOnce {
			return errors.New("the broker grants only QoS 0, which loses messages")
		}
	}
	r.subscribed = nil
	return nil
}

// receive runs on paho's goroutine.
func (r *reader) receive(c *connection, m paho.Message) {
	if c.alive.Err() != nil {
		return
	}
	r.mutex.Lock()
	r.unread, r.unreadBytes = append(r.unread, m), r.unreadBytes+len(m.Payload())
	r.mutex.Unlock()
	r.arrived.Notify()
	for r.isFull() {
		select {
		case <-r.taken:
		case <-c.alive.Done():
			return
		}
	}
}

func (r *reader) isFull() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return len(r.unread) >= maxUnread || r.unreadBytes >= maxUnreadBytes
}

func (r *reader) Read(ctx context.Context) ([]fabric.Record, error) {
	for r.alive.Err() == nil {
		r.take()
		if len(r.records) > 0 {
			return r.records, nil
		}
		var answered <-chan struct{}
		if r.subscribed != nil {
			answered = r.subscribed.Done()
		}
		select {
		case <-answered:
			if err := r.checkSubscription(); err != nil {
				return nil, err
			}
		case <-r.arrived:
		case <-r.alive.Done():
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return nil, context.Cause(r.alive)
}

// take leaves out a topic's retained message, which the broker sends again at each subscription.
func (r *reader) take() {
	r.mutex.Lock()
	messages := r.unread
	r.unread, r.unreadBytes = nil, 0
	r.mutex.Unlock()
	r.taken.Notify()

	clear(r.records)
	r.records = r.records[:0]
	for _, m := range messages {
		if !m.Retained() {
			r.records = append(r.records, fabric.Record{Body: m.Payload(), Subject: m.Topic()})
		}
	}
	r.acking.Lock()
	defer r.acking.Unlock()
	r.unacked = append(r.unacked, messages...)
	r.ack(0)
}

func (r *reader) Ack(count int) error {
	r.acking.Lock()
	defer r.acking.Unlock()
	r.ack(count)
	return context.Cause(r.alive)
}

// ack acks the next count records, and the retained messages among and after them.
func (r *reader) ack(count int) {
	for len(r.unacked) > 0 && (count > 0 || r.unacked[0].Retained()) {
		if !r.unacked[0].Retained() {
			count--
		}
		r.unacked[0].Ack()
		r.unacked[0], r.unacked = nil, r.unacked[1:]
	}
}
