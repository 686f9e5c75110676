package mqtt

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/internal/dial"
)

const (
	// The acks of so many fit in a socket's buffer, so the broker never waits for them to be read.
	maxUnconfirmed = 1024
	maxWriteBytes  = 1 << 20

	// Some brokers count only whole packets as signs of life, and on a slow link one may take long.
	writerKeepAliveSeconds = 60
)

// writer speaks MQTT 5 where it can. Under 3.1.1 a broker cannot refuse a message, and confirms those that it discards.
type writer struct {
	broker  *broker
	version version
	limits  limits
	conn    net.Conn
	in      *bufio.Reader
	out     []byte
	stop    context.CancelFunc

	// largest is the size of the largest body that the broker has taken, or -1. A broker may refuse one
	// message and take the next, which makes the first look like a repeat when it is sent again.
	// So nothing follows a message that is the first, or the largest yet, until that is confirmed.
	largest int
}

func (b *broker) NewWriter(ctx context.Context, publisher string) (fabric.Writer, error) {
	if strings.ContainsAny(b.Topic, "+#") {
		return nil, errors.New("a topic with + or # can only be read")
	}
	w, err := b.newWriter(ctx, publisher, version5)
	if errors.Is(err, errOldBroker) {
		w, err = b.newWriter(ctx, publisher, version311)
	}
	if err != nil {
		return nil, err
	}
	var alive context.Context
	alive, w.stop = context.WithCancel(context.Background())
	go keepPinging(alive, w.conn, time.Duration(cmp.Or(w.limits.keepAliveSeconds, writerKeepAliveSeconds))*time.Second)
	return w, nil
}

func (b *broker) newWriter(ctx context.Context, publisher string, v version) (*writer, error) {
	return dial.First(ctx, b.Address, func(_ context.Context, conn net.Conn, _ string) (*writer, error) {
		w := &writer{broker: b, version: v, conn: conn, in: bufio.NewReaderSize(conn, maxAnswerBytes), largest: -1}
		return w, w.greet(b.clientID("pub", publisher))
	})
}

func (w *writer) greet(id string) error {
	if _, err := w.conn.Write(w.version.connect(id, w.broker.User, w.broker.Password, writerKeepAliveSeconds)); err != nil {
		return err
	}
	kind, body, err := readAnswer(w.in)
	if err != nil {
		return fmt.Errorf("%w: %w", errOldBroker, err)
	} else if kind != connackPacket || len(body) < 2 {
		return errNotMQTT
	}
	err = w.broker.connectError(reason(body[1]))
	if err != nil || w.version == version311 {
		return err
	}
	w.limits, err = parseLimits(body[2:])
	if err == nil && w.limits.onlyQoS0 {
		return errOnlyQoS0
	}
	return err
}

func (w *writer) Tail() transport.Position { return transport.Position{} }

func (w *writer) Write(ctx context.Context, messages []fabric.Outgoing) (held int, err error) {
	count, err := w.encode(messages)
	if count == 0 {
		return 0, err
	}
	defer context.AfterFunc(ctx, func() { w.conn.Close() })()
	began := time.Now()
	_ = w.conn.SetDeadline(began.Add(w.broker.timeout.For(len(w.out)))) // if it fails, so does the read
	_, _ = w.conn.Write(w.out)                                          // likewise, and the broker may have said why
	held, err = w.awaitAcks(messages[:count])
	_ = w.conn.SetDeadline(time.Time{})
	w.broker.timeout.Note(time.Since(began), err)
	if err != nil {
		return held, cmp.Or(context.Cause(ctx), err)
	}
	return held, nil
}

// encode puts some messages from the front in w.out, with ids from 1. Its error says why the next does not fit.
func (w *writer) encode(messages []fabric.Outgoing) (count int, err error) {
	w.out = w.out[:0]
	window := min(cmp.Or(w.limits.unconfirmed, math.MaxInt), maxUnconfirmed, len(messages))
	for _, m := range messages[:window] {
		if len(m.Body) > w.broker.maxBytes {
			return count, fmt.Errorf("%w: it has %d bytes, and max-bytes is %d", fabric.ErrTooLarge, len(m.Body), w.broker.maxBytes)
		}
		start := len(w.out)
		w.out = w.version.appendPublish(w.out, w.broker.Topic, uint16(count+1), m.Body)
		if len(w.out)-start > cmp.Or(w.limits.packetBytes, math.MaxInt) {
			w.out = w.out[:start]
			return count, fmt.Errorf("%w: the broker takes packets of up to %d bytes", fabric.ErrTooLarge, w.limits.packetBytes)
		}
		count++
		if len(m.Body) > w.largest || len(w.out) >= maxWriteBytes {
			break
		}
	}
	return count, nil
}

// awaitAcks returns how many messages from the front the broker has confirmed. Not every broker acks in order.
func (w *writer) awaitAcks(sent []fabric.Outgoing) (held int, err error) {
	var answered [maxUnconfirmed]bool
	var codes [maxUnconfirmed]reason
	for held < len(sent) {
		if answered[held] {
			if err := w.broker.publishError(codes[held]); err != nil {
				return held, err
			}
			w.largest = max(w.largest, len(sent[held].Body))
			held++
			continue
		}
		id, code, err := w.readAck()
		if err != nil {
			return held, err
		} else if id < 1 || id > len(sent) {
			return held, errNotMQTT
		}
		answered[id-1] = true
		codes[id-1] = code
	}
	return held, nil
}

func (w *writer) readAck() (id int, code reason, err error) {
	kind, body, err := readAnswer(w.in)
	switch {
	case err != nil:
		return 0, 0, fmt.Errorf("lost the broker, or another client took the publisher's id: %w", err)
	case kind == disconnectPacket && len(body) > 0 && reason(body[0]) != packetTooLarge:
		return 0, 0, cmp.Or(w.broker.publishError(reason(body[0])), errDisconnected)
	case kind == disconnectPacket:
		return 0, 0, errDisconnected
	case kind != pubackPacket || len(body) < 2:
		return 0, 0, errNotMQTT
	case len(body) > 2:
		code = reason(body[2])
	}
	return int(binary.BigEndian.Uint16(body)), code, nil
}

var errDisconnected = errors.New("the broker ended the connection; if a message is too large for it, give its limit as max-bytes")

func (w *writer) Close() {
	w.stop()
	_ = w.conn.SetDeadline(time.Now().Add(closeTimeout))
	_, _ = w.conn.Write([]byte{disconnectPacket, 0}) // it only spares the broker's log a complaint
	w.conn.Close()
}
