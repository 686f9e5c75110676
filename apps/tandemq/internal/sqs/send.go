package sqs

import (
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
	"github.com/tandem-platform/tandem/runtime/state"
)

const maxTokenLength = 128

func (c *call) send(q *queue.Queue) error {
	m, err := c.messageOf(&q.Setup().Settings, &c.Entry)
	if err != nil {
		return err
	}
	sent, err := q.Send(m)
	if err == nil {
		c.reply.Result(c.Action, func() { c.writeSent(q, &c.Entry, sent[0]) })
	}
	return err
}

func (c *call) sendBatch(q *queue.Queue) error {
	bytes := 0
	for i := range c.Entries {
		if q.Setup().Ordered && !c.Entries[i].GroupID.Present {
			return wire.InvalidParameterValue.Errorf("The request must contain the parameter MessageGroupId.") // a single send has another code
		}
		if err := checkIDs(&q.Setup().Settings, &c.Entries[i]); err != nil {
			return err
		}
		more, _ := checkAttributes(c.Entries[i].MessageAttributes) // an error is for its entry alone
		bytes += len(c.Entries[i].Body) + more
	}
	if bytes > queue.MaxMessageBytes {
		return wire.BatchRequestTooLong.Errorf("Batch requests cannot be longer than %d bytes. You have sent %d bytes.", queue.MaxMessageBytes, bytes)
	}
	sent, failures, err := inOneStep(c.Entries, func(e *wire.Entry) (queue.Message, error) { return c.messageOf(&q.Setup().Settings, e) }, q.Send)
	if err == nil {
		c.replyToBatch(failures, func(i int) { c.writeSent(q, &c.Entries[i], sent[i]) })
	}
	return err
}

func (c *call) writeSent(q *queue.Queue, e *wire.Entry, sent queue.Sent) {
	c.reply.Text("MessageId", q.MessageID(sent.Sequence).String())
	c.reply.Digest("MD5OfMessageBody", md5.Sum(e.Body))
	if len(e.MessageAttributes) > 0 {
		c.reply.Digest("MD5OfMessageAttributes", digestOf(e.MessageAttributes))
	}
	if len(e.SystemAttributes) > 0 {
		c.reply.Digest("MD5OfMessageSystemAttributes", digestOf(e.SystemAttributes))
	}
	if q.Setup().Ordered {
		c.reply.Text("SequenceNumber", sequenceNumber(sent.Sequence))
	}
}

// sequenceNumber has 20 digits, as SQS's do, so that they sort as text too.
func sequenceNumber(sequence uint64) string { return fmt.Sprintf("1%019d", sequence) }

func (c *call) messageOf(s *queue.Settings, e *wire.Entry) (m queue.Message, err error) {
	if err := c.checkContent(e, maxSize.number(s)); err != nil {
		return m, err
	}
	extra := metadata{attributes: e.MessageAttributes, trace: c.traceOf(e)}
	m = queue.Message{Body: e.Body, Envelope: queue.Envelope{Group: e.GroupID.Value, DedupeID: e.DeduplicationID.Value, Attributes: extra.encode()}}
	switch delay := e.DelaySeconds.Value; {
	case delay < 0 || delay > maxDelaySeconds:
		return m, invalid(delay, "DelaySeconds", "DelaySeconds must be >= 0 and <= 900.")
	case delay > 0 && s.Ordered:
		return m, invalid(delay, "DelaySeconds", "The request include parameter that is not valid for this queue type.")
	case e.DeduplicationID.Present && !s.Ordered:
		return m, invalid(e.DeduplicationID.Value, "MessageDeduplicationId", "The request include parameter that is not valid for this queue type.")
	case e.DelaySeconds.Present:
		m.Delay = state.Some(time.Duration(delay) * time.Second)
	}
	if err := checkToken("MessageGroupId", e.GroupID); err != nil || !s.Ordered {
		return m, err
	}
	setDedupeKey(s, &m)
	return m, cmp.Or(checkIDs(s, e), checkToken("MessageDeduplicationId", e.DeduplicationID))
}

// traceOf returns an entry's AWSTraceHeader, or else the request's own trace id, or nil.
func (c *call) traceOf(e *wire.Entry) []byte {
	if len(e.SystemAttributes) > 0 {
		return e.SystemAttributes[0].Text
	}
	trace := []byte(c.http.Header.Get("X-Amzn-Trace-Id"))
	if len(trace) == 0 || len(trace) > maxTraceBytes || !wire.IsText(trace) {
		return nil
	}
	return trace
}

// checkIDs looks for those that a FIFO queue needs. One entry that lacks them fails a whole batch.
func checkIDs(s *queue.Settings, e *wire.Entry) error {
	if s.Ordered && !e.GroupID.Present {
		return missing("MessageGroupId")
	} else if s.Ordered && !e.DeduplicationID.Present && dedupeByBody.get(s) != "true" {
		return wire.InvalidParameterValue.Errorf("The queue should either have ContentBasedDeduplication enabled or MessageDeduplicationId provided explicitly")
	}
	return nil
}

func (c *call) checkContent(e *wire.Entry, limit int) error {
	bytes, err := checkAttributes(e.MessageAttributes)
	switch {
	case len(e.Body) == 0:
		return missing("MessageBody")
	case err != nil:
		return err
	case bytes+len(e.Body) > limit && c.Action == "SendMessageBatch":
		return wire.InvalidParameterValue.Errorf("One or more parameters cannot be validated. Reason: Message must be shorter than %d bytes.", limit)
	case bytes+len(e.Body) > limit:
		return wire.InvalidParameterValue.Errorf("One or more parameters are invalid. Reason: Message must be shorter than %d bytes.", limit)
	case !wire.IsText(e.Body):
		return wire.InvalidMessageContents.Errorf("Invalid characters found. Valid unicode characters are #x9 | #xA | #xD | #x20 to #xD7FF | #xE000 to #xFFFD | #x10000 to #x10FFFF")
	}
	return checkSystemAttributes(e.SystemAttributes)
}

func checkToken(parameter string, token state.Optional[string]) error {
	if text := token.Value; token.Present && (text == "" || len(text) > maxTokenLength || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })) {
		return invalid(text, parameter, parameter+" can only include alphanumeric and punctuation characters. 1 to 128 in length.")
	}
	return nil
}

func setDedupeKey(s *queue.Settings, m *queue.Message) {
	if m.Envelope.DedupeID == "" {
		digest := sha256.Sum256(m.Body)
		m.Envelope.DedupeID = hex.EncodeToString(digest[:])
	}
	if m.DedupeKey = m.Envelope.DedupeID; dedupeScope.get(s) == "messageGroup" {
		m.DedupeKey += " " + m.Envelope.Group
	}
}
