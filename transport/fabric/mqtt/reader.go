package mqtt

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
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

const (
	subscriptionRefused = 0x80
	maxStrayTopics      = 16
)

type reader struct {
	*connection
	broker         *broker
	log            *slog.Logger
	id             string
	strayTopics    map[string]bool      // those that the session has from an earlier URL
	subscribed     *paho.SubscribeToken // nil once its answer has been checked
	records        []fabric.Record
	arrived, taken pace.Signal

	mutex       sync.Mutex
	unread      []paho.Message
	unreadBytes int

	acking  sync.Mutex
	unacked []delivery // in the order that they arrived, which MQTT asks of their acks
}

type delivery struct {
	message paho.Message
	skipped bool // it was made no record
}

func (b *broker) NewReader(ctx context.Context, from fabric.Reading) (fabric.Reader, error) {
	r := &reader{
		broker: b, log: cmp.Or(from.Logger, slog.Default()), id: cmp.Or(b.Params["client-id"], b.clientID("sub", from.Consumer)),
		strayTopics: map[string]bool{}, arrived: pace.NewSignal(), taken: pace.NewSignal(),
	}
	var err error
	r.connection, err = b.connect(ctx, r.id, r.receive)
	if err != nil {
		return nil, err
	}
	r.reportNewSession()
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

// reportNewSession can tell a lost session from a first one only if this process has had it before.
func (r *reader) reportNewSession() {
	_, hadOne := r.broker.sessions.LoadOrStore(r.id, true)
	switch {
	case r.resumed:
	case hadOne:
		r.log.Error("the broker has lost this reader's session, and any messages that waited in it", "client_id", r.id)
	default:
		r.log.Warn("the broker has no session for this reader; unless it is new, the messages that waited for it are lost", "client_id", r.id)
	}
}

func (r *reader) checkSubscription() error {
	if err := r.subscribed.Error(); err != nil {
		return fmt.Errorf("subscribing: %w", err)
	}
	for _, granted := range r.subscribed.Result() {
		if granted == subscriptionRefused {
			return fmt.Errorf("%w: to subscribe to %s as the user %q", fabric.ErrDenied, r.broker.Topic, r.broker.User)
		} else if granted < atLeastOnce {
			return errOnlyQoS0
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

// take leaves out a topic's retained message, which the broker sends again at each subscription, and strays.
func (r *reader) take() {
	r.mutex.Lock()
	messages := r.unread
	r.unread, r.unreadBytes = nil, 0
	r.mutex.Unlock()
	r.taken.Notify()

	clear(r.records)
	r.records = r.records[:0]
	r.acking.Lock()
	defer r.acking.Unlock()
	for _, m := range messages {
		skipped := r.checkStray(m.Topic()) || m.Retained()
		if !skipped {
			r.records = append(r.records, fabric.Record{Body: m.Payload(), Subject: m.Topic()})
		}
		r.unacked = append(r.unacked, delivery{m, skipped})
	}
	r.ack(0)
}

// checkStray reports whether a message comes from a subscription that an earlier URL left in the session.
// MQTT cannot list a session's subscriptions, so it can end only one that has no wildcard.
func (r *reader) checkStray(topic string) bool {
	isNamedByTopic := r.broker.Params["client-id"] == ""
	if isNamedByTopic || topic == r.broker.Topic || matches(r.broker.Topic, topic) {
		return false
	}
	if !r.strayTopics[topic] && len(r.strayTopics) < maxStrayTopics {
		r.strayTopics[topic] = true
		r.log.Warn("the session has messages of a topic that the URL does not name, and they are discarded; if more keep coming, use a new client-id",
			"client_id", r.id, "their_topic", topic)
		r.client.Unsubscribe(topic)
	}
	return true
}

func (r *reader) Ack(count int) error {
	r.acking.Lock()
	defer r.acking.Unlock()
	r.ack(count)
	return context.Cause(r.alive)
}

// ack acks the next count records, and the skipped messages among and after them.
func (r *reader) ack(count int) {
	for len(r.unacked) > 0 && (count > 0 || r.unacked[0].skipped) {
		if !r.unacked[0].skipped {
			count--
		}
		r.unacked[0].message.Ack()
		r.unacked[0], r.unacked = delivery{}, r.unacked[1:]
	}
}
