package amqp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	goamqp "github.com/Azure/go-amqp"
)

// AMQP 1.0 has no way to make a queue. RabbitMQ takes requests like HTTP's, on a pair of links to this address.
const managementAddress = "/management"

func (c *connection) isRabbitMQ() bool { return c.conn.Properties()["product"] == "RabbitMQ" }

// isRabbitAddress reports whether a topic names something that an operator has made.
func isRabbitAddress(topic string) bool {
	return strings.HasPrefix(topic, "queues/") || strings.HasPrefix(topic, "exchanges/")
}

// declare makes an exchange and, unless its name is empty, a queue that gets all
// that is sent there. Either may exist. It returns the queue's address, or else the exchange's.
func (c *connection) declare(ctx context.Context, exchange, queue string) (address string, err error) {
	// The library sends a receiver's credit in the background, and RabbitMQ ends a
	// session whose request overtakes that. Attaching the receiver first makes it rare.
	const attempts = 3
	for range attempts {
		address, err = c.declareOnce(ctx, exchange, queue)
		if cause, ok := errors.AsType[*goamqp.Error](err); !ok || cause.Condition != goamqp.ErrCondPreconditionFailed {
			break
		}
	}
	return address, err
}

func (c *connection) declareOnce(ctx context.Context, exchange, queue string) (address string, err error) {
	m, err := c.manage(ctx)
	if err != nil {
		return "", fmt.Errorf("reaching the management of RabbitMQ, which must be version 4 or later: %w", err)
	}
	defer func() { err = cmp.Or(err, m.session.Close(ctx)) }()
	address = "/exchanges/" + escape(exchange)
	err = m.request(ctx, "PUT", address, map[string]any{"type": "fanout", "durable": true})
	if err != nil || queue == "" {
		return address, err
	}
	address = "/queues/" + escape(queue)
	if err := m.request(ctx, "PUT", address, map[string]any{"durable": true, "arguments": map[string]any{
		"x-queue-type": "quorum",
		// Otherwise a new primary would read past the messages that the old one still holds.
		"x-single-active-consumer": true,
		// Otherwise a message is dropped once 20 connections have ended with it unacked.
		"x-delivery-limit": int64(1 << 30),
	}}); err != nil {
		return "", err
	}
	return address, m.request(ctx, "POST", "/bindings", map[string]any{"source": exchange, "destination_queue": queue, "binding_key": "", "arguments": map[string]any{}})
}

func escape(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "+", "%20") }

type management struct {
	session   *goamqp.Session
	requests  *goamqp.Sender
	responses *goamqp.Receiver
}

func (c *connection) manage(ctx context.Context) (m management, err error) {
	const name, maxRequests = "management", 8
	paired := map[string]any{"paired": true}
	settled := goamqp.SenderSettleModeSettled.Ptr()
	first := goamqp.ReceiverSettleModeFirst.Ptr()
	if m.session, err = c.conn.NewSession(ctx, nil); err != nil {
		return m, err
	}
	m.responses, err = m.session.NewReceiver(ctx, managementAddress, &goamqp.ReceiverOptions{
		Name: name, TargetAddress: managementAddress, Properties: paired, RequestedSenderSettleMode: settled, SettlementMode: first, Credit: maxRequests,
	})
	if err != nil {
		return m, err
	}
	m.requests, err = m.session.NewSender(ctx, managementAddress, &goamqp.SenderOptions{
		Name: name, SourceAddress: managementAddress, Properties: paired, SettlementMode: settled, RequestedReceiverSettleMode: first,
	})
	return m, err
}

func (m management) request(ctx context.Context, method, path string, body map[string]any) error {
	request := &goamqp.Message{Value: body, Properties: &goamqp.MessageProperties{MessageID: path, Subject: &method, To: &path, ReplyTo: new("$me")}}
	if err := m.requests.Send(ctx, request, nil); err != nil {
		return fmt.Errorf("declaring %s: %w", path, err)
	}
	response, err := m.responses.Receive(ctx, nil)
	if err != nil {
		return fmt.Errorf("declaring %s: %w", path, err)
	} else if p := response.Properties; p == nil || p.Subject == nil || !strings.HasPrefix(*p.Subject, "2") {
		return fmt.Errorf("declaring %s: %.300v", path, response.Value)
	}
	return nil
}
