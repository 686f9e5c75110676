package sqs

import (
	"crypto/md5"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
)

// encodingAttribute marks a body from another front end that SQS could not carry as it is.
var encodingAttribute = wire.Attribute{Name: "tandemq.encoding", Type: "String", Text: []byte("base64")}

func (c *call) receive(q *queue.Queue) error {
	want, err := c.wanted(&q.Setup().Settings)
	if err != nil {
		return err
	}
	c.releaseBody()
	frontend.Extend(c.w, want.Wait)
	got, err := c.fetch(q, want)
	if err != nil {
		return err
	} else if len(got) == 0 && c.http.Context().Err() != nil {
		return c.http.Context().Err()
	}
	c.reply.Result(c.Action, func() {
		c.reply.Structures(wire.Collection{JSON: "Messages", QueryJSON: "messages", Item: "Message"}, len(got), func(i int) { c.writeMessage(q, &got[i]) })
	})
	return nil
}

func (c *call) wanted(s *queue.Settings) (want queue.Want, err error) {
	count, wait, lease := c.MaxMessages.Or(1), c.WaitSeconds.Or(receiveWait.number(s)), c.VisibilitySeconds.Or(visibility.number(s))
	switch {
	case count < 1 || count > maxEntries:
		return want, invalid(count, "MaxNumberOfMessages", "Must be between 1 and 10, if provided.")
	case wait < 0 || wait > maxWaitSeconds:
		return want, invalid(wait, "WaitTimeSeconds", "Must be >= 0 and <= 20, if provided.")
	case lease < 0 || lease > maxVisibilitySeconds:
		return want, invalid(lease, "VisibilityTimeout", "Must be >= 0 and <= 43200, if provided.")
	}
	want = queue.Want{Count: count, Wait: time.Duration(wait) * time.Second, Lease: time.Duration(lease) * time.Second, By: "sqs " + c.http.RemoteAddr}
	return want, checkToken("ReceiveRequestAttemptId", c.AttemptID)
}

func (c *call) fetch(q *queue.Queue, want queue.Want) ([]queue.Delivery, error) {
	if !c.AttemptID.Present || !q.Setup().Ordered {
		return q.Receive(c.http.Context(), want)
	}
	key := attemptKey{q, c.AttemptID.Value}
	if got, err := c.attempts.repeat(key, want.Lease); len(got) > 0 || err != nil {
		return got, err
	}
	got, err := q.Receive(c.http.Context(), want)
	c.attempts.remember(key, got)
	return got, err
}

func (c *call) writeMessage(q *queue.Queue, d *queue.Delivery) {
	extra, err := decodeMetadata(d.Envelope.Attributes)
	if err != nil {
		c.Log.Warn("a message goes without its attributes", "queue", q.Name(), "sequence", d.Sequence, "error", err)
	}
	body, attributes := d.Body, slices.DeleteFunc(extra.attributes, func(a wire.Attribute) bool { return !c.asksForOwn(a.Name) })
	if !wire.IsText(body) {
		body, attributes = base64.StdEncoding.AppendEncode(nil, body), append(attributes, encodingAttribute)
		slices.SortFunc(attributes, byName)
	}
	c.reply.Text("MessageId", q.IDOf(d).String())
	c.reply.Text("ReceiptHandle", handleOf(q, d.Receipt))
	c.reply.Digest("MD5OfBody", md5.Sum(body))
	c.reply.Checked("Body", body)
	if len(c.AttributeNames) > 0 {
		all := c.systemAttributes(q, d, string(extra.trace))
		c.reply.Pairs(attributeMap, slices.DeleteFunc(all, func(p wire.Pair) bool { return p.Value == "" || !c.asksFor(p.Name) }))
	}
	if len(attributes) > 0 {
		c.reply.Digest("MD5OfMessageAttributes", digestOf(attributes))
		c.reply.Attributes(wire.Collection{JSON: "MessageAttributes", Item: "MessageAttribute", Key: "Name"}, attributes)
	}
}

func (c *call) asksForOwn(name string) bool {
	return slices.ContainsFunc(c.MessageAttributeNames, func(pattern string) bool {
		prefix, isPattern := strings.CutSuffix(pattern, ".*")
		return pattern == name || pattern == "All" || pattern == "*" || isPattern && strings.HasPrefix(name, prefix)
	})
}

func (c *call) systemAttributes(q *queue.Queue, d *queue.Delivery, trace string) []wire.Pair {
	e, sent := &d.Envelope, d.Sent
	if !e.FirstSent.IsZero() && !q.Setup().Ordered {
		sent = e.FirstSent
	}
	all := []wire.Pair{
		{Name: "SenderId", Value: account},
		{Name: "SentTimestamp", Value: strconv.FormatInt(sent.UnixMilli(), 10)},
		{Name: "ApproximateReceiveCount", Value: strconv.FormatUint(uint64(e.Receives)+uint64(d.Receives), 10)},
		{Name: "ApproximateFirstReceiveTimestamp", Value: strconv.FormatInt(d.FirstReceived.UnixMilli(), 10)},
		{Name: "MessageGroupId", Value: e.Group},
		{Name: "MessageDeduplicationId", Value: e.DedupeID},
		{Name: traceHeader, Value: trace},
	}
	if q.Setup().Ordered {
		all = append(all, wire.Pair{Name: "SequenceNumber", Value: sequenceNumber(d.Sequence)})
	}
	if e.DiedIn != "" {
		all = append(all, wire.Pair{Name: "DeadLetterQueueSourceArn", Value: c.arnOf(e.DiedIn)})
	}
	return all
}
