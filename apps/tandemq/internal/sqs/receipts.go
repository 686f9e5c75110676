package sqs

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
)

// A receipt handle is, in base64: the version (1 byte), the queue's identity (16),
// the sequence (8), the count of receives (4), and the CRC32 of those (4).
const (
	handleVersion = 1
	sequenceAt    = 17
	receivesAt    = 25
	handleBytes   = 33
)

func handleOf(q *queue.Queue, r queue.Receipt) string {
	b := append(append(make([]byte, 0, handleBytes), handleVersion), q.Setup().Identity[:]...)
	b = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(b, r.Sequence), r.Receives)
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b)))
}

func receiptIn(q *queue.Queue, e *wire.Entry) (queue.Receipt, error) {
	if len(e.ReceiptHandle) == 0 {
		return queue.Receipt{}, missing("ReceiptHandle")
	}
	if b, err := base64.StdEncoding.AppendDecode(nil, e.ReceiptHandle); err == nil && len(b) == handleBytes {
		r := queue.Receipt{Sequence: binary.BigEndian.Uint64(b[sequenceAt:]), Receives: binary.BigEndian.Uint32(b[receivesAt:])}
		if handleOf(q, r) == string(e.ReceiptHandle) {
			return r, nil
		}
	}
	return queue.Receipt{}, wire.ReceiptHandleIsInvalid.Errorf(`The input receipt handle "%.200s" is not a valid receipt handle.`, e.ReceiptHandle)
}

// settle does something to the leases that entries name, and returns each one's error.
type settle func(*queue.Queue, []wire.Entry) ([]error, error)

func (apply settle) one(c *call, q *queue.Queue) error {
	failures, err := apply(q, []wire.Entry{c.Entry})
	return c.done(cmp.Or(append(failures, err)...))
}

func (apply settle) batch(c *call, q *queue.Queue) error {
	failures, err := apply(q, c.Entries)
	if err == nil {
		c.replyToBatch(failures, nil)
	}
	return err
}

func deleteAll(q *queue.Queue, entries []wire.Entry) ([]error, error) {
	states, failures, err := inOneStep(entries, func(e *wire.Entry) (queue.Receipt, error) { return receiptIn(q, e) }, q.Acknowledge)
	for i, found := range states {
		if found == queue.Lapsed && q.Setup().Ordered {
			failures[i] = invalid(string(entries[i].ReceiptHandle), "ReceiptHandle", "The receipt handle has expired.")
		}
	}
	return failures, err
}

func renewAll(q *queue.Queue, entries []wire.Entry) ([]error, error) {
	states, failures, err := inOneStep(entries, func(e *wire.Entry) (queue.Renewal, error) { return renewalIn(q, e) }, q.Renew)
	for i, found := range states {
		switch {
		case found == queue.Lapsed && q.Setup().Ordered:
			failures[i] = wire.MessageNotInflight.Errorf("The message referred to isn't in flight.")
		case found == queue.Gone:
			failures[i] = invalid(string(entries[i].ReceiptHandle), "ReceiptHandle", "Message does not exist or is not available for visibility timeout change.")
		}
	}
	return failures, err
}

func renewalIn(q *queue.Queue, e *wire.Entry) (r queue.Renewal, err error) {
	seconds, given := e.VisibilitySeconds.Get()
	if !given {
		return r, missing("VisibilityTimeout")
	} else if seconds < 0 || seconds > maxVisibilitySeconds {
		return r, invalid(seconds, "VisibilityTimeout", "VisibilityTimeout must be an integer between 0 and 43200.")
	}
	r.Lease = time.Duration(seconds) * time.Second
	r.EvenIfLapsed = true
	r.Receipt, err = receiptIn(q, e)
	return r, err
}
