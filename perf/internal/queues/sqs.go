package queues

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strconv"
)

// sqs speaks JSON on a bare connection. An SDK would take several times the processor that the server does.
type sqs string

func (c *conn) call(action, format string, values ...any) (reply []byte, err error) {
	body := fmt.Appendf(nil, format, values...)
	_, err = c.ask("HTTP/1.1 200", "POST / HTTP/1.1\r\nHost: localhost\r\nX-Amz-Target: AmazonSQS.%s\r\nContent-Length: %d\r\n\r\n%s", action, len(body), body)
	for header := []byte("none"); err == nil && len(header) > 0; {
		header, err = c.expect("")
		if digits, found := bytes.CutPrefix(header, []byte("Content-Length: ")); found {
			length, _ := strconv.Atoi(string(digits)) // without it, the next reply is malformed
			reply = make([]byte, length)
		}
	}
	if err == nil {
		_, err = io.ReadFull(c.in, reply)
	}
	return reply, err
}

func field(reply []byte, name string) []byte {
	_, rest, _ := bytes.Cut(reply, []byte(`"`+name+`":"`))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return value
}

func (s sqs) open(ctx context.Context, queue string) (*conn, error) {
	c, err := dial(ctx, string(s))
	if err == nil {
		_, err = c.call("CreateQueue", `{"QueueName":%q}`, queue)
	}
	return c, err
}

func (s sqs) produce(ctx context.Context, queue string) (func([]byte) error, error) {
	c, err := s.open(ctx, queue)
	return func(body []byte) error {
		_, err := c.call("SendMessage", `{"QueueUrl":%q,"MessageBody":"%s"}`, queue, body)
		return err
	}, err
}

func (s sqs) consume(ctx context.Context, queue string, handle func([]byte)) (func() error, error) {
	c, err := s.open(ctx, queue)
	return func() error {
		for {
			reply, err := c.call("ReceiveMessage", `{"QueueUrl":%q,"WaitTimeSeconds":20}`, queue)
			if body := field(reply, "Body"); err == nil && len(body) > 0 {
				handle(body)
				_, err = c.call("DeleteMessage", `{"QueueUrl":%q,"ReceiptHandle":"%s"}`, queue, field(reply, "ReceiptHandle"))
			}
			if err != nil {
				return err
			}
		}
	}, err
}
