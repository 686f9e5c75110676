package frame

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/transport"
)

const (
	// MaxKeyBytes is the limit on a request's key.
	MaxKeyBytes = 255
	// KeyLifetime is how long an app remembers a key that a user chose.
	KeyLifetime = 24 * time.Hour
	// ReplyGuarantee is how long an app remembers a retry key, which a client makes up
	// for its own retries: a key that has a serial, or that starts with RetryKeyPrefix.
	ReplyGuarantee = 10 * time.Minute
	// RetryKeyPrefix marks a retry key where no serial can be given, as over HTTP.
	RetryKeyPrefix = "tandem-retry:"
)

// Verb is what a request asks for.
type Verb uint8

// The verbs. Those that deliver belong to mode Call, and the rest to mode Manage.
const (
	Deliver             Verb = iota // run the message's handler
	List                            // return the waiting messages after the position
	Ack                             // let go of the messages up to the position
	Retry                           // run the dead letter at the position again
	Discard                         // let go of the dead letter at the position
	Command                         // run the message's command; only on the dead letters' channel
	Reshard                         // take the step in the payload; likewise
	DeliverEach                     // deliver some of the calls in the payload, in order: see AppendCall
	DeliverUntilFailure             // likewise, and none after one that fails
)

// Delivers reports whether the verb has handlers run for a caller.
func (v Verb) Delivers() bool { return v == Deliver || v.IsBatch() }

// IsBatch reports whether the request's payload is several calls.
func (v Verb) IsBatch() bool { return v == DeliverEach || v == DeliverUntilFailure }

// Settles reports whether the verb takes messages from the channel, as its subscriber would.
func (v Verb) Settles() bool { return v == Ack || v == Retry || v == Discard }

// Request is answered by one Reply, once all that it did and saw is stable.
//
// The app remembers the last reply under each key. A request with that reply's
// serial gets it again, and one with a lower serial is not run. So a caller can
// reuse a few keys for ever, and the app's memory of it stays small.
type Request struct {
	ID      uint64 // comes back in the reply
	Verb    Verb
	Key     string // empty if it may be run more than once
	Serial  uint64
	Message transport.Message

	Requester Requester // left out if it is zero, so that older nodes take all that they can
}

// AppendTo appends the frame.
func (q *Request) AppendTo(b []byte) []byte {
	start := len(b)
	b = wire.AppendUint(wire.AppendUint(block.Begin(b, KindRequest), q.ID), uint64(q.Verb))
	b = AppendListed(wire.AppendUint(wire.AppendString(b, q.Key), q.Serial), q.Message)
	if q.Requester != (Requester{}) {
		b = wire.AppendString(wire.AppendString(b, q.Requester.Name), q.Requester.TraceParent)
	}
	block.Seal(b[start:])
	return b
}

// ParseRequest reads a request, whose payload aliases the frame.
func ParseRequest(b block.Block) (Request, error) {
	if b.Kind() != KindRequest {
		return Request{}, Unexpected(b)
	}
	r := wire.NewReader(b.Body())
	q := Request{ID: r.Uint(64), Verb: Verb(r.Uint(8)), Key: r.Text(), Serial: r.Uint(64), Message: readListed(r)}
	if r.More() {
		q.Requester = Requester{Name: r.Text(), TraceParent: r.Text()}
		if err := q.Requester.check(); err != nil {
			return Request{}, err
		}
	}
	if q.Verb > DeliverUntilFailure || len(q.Key) > MaxKeyBytes {
		return Request{}, fmt.Errorf("a request has verb %d, and a key of %d bytes", q.Verb, len(q.Key))
	}
	return q, r.Finish()
}

// Outcome is what became of a request.
type Outcome uint8

// The outcomes. Only Done, ReplyDropped, Deferred and Unanswered have had any effect.
const (
	Done         Outcome = iota
	Failed               // the reply's payload is the cause
	KeyReused            // for another message
	Busy                 // the payload says what the app has no room for
	Forbidden            // the payload names the scope that the client lacks
	ReplyDropped         // the request was done earlier, and the payload says why its reply is gone
	Refused              // with one of the model's errors: see Refuse
	Invalid              // the payload says which of the model's rules the message breaks
	Panicked             // the payload says no more than that
	Deferred             // the handler has run, and a later one will reply: see Notice
	Unanswered           // the reply has not come in time, and the payload says how long that was
)

// Reply answers a Request.
type Reply struct {
	ID      uint64
	Outcome Outcome
	Type    uint32 // of the message in Payload; zero for none
	Payload []byte
}

// AppendTo appends the frame.
func (p *Reply) AppendTo(b []byte) []byte {
	start := len(b)
	b = p.AppendOutcome(wire.AppendUint(block.Begin(b, KindReply), p.ID))
	block.Seal(b[start:])
	return b
}

// Refuse returns the reply for one of the model's errors. Its payload is the error's text, and then its fields.
func Refuse(text string, errorType uint32, fields []byte) Reply {
	return Reply{Outcome: Refused, Type: errorType, Payload: append(wire.AppendString(nil, text), fields...)}
}

// Cause returns the text of a reply that is not Done, and the fields of one that is Refused.
func (p *Reply) Cause() (text string, fields []byte) {
	if p.Outcome != Refused {
		return string(p.Payload), nil
	}
	r := wire.NewReader(p.Payload)
	return r.Text(), r.Rest()
}

// Notice returns the frame that tells a client that a request has been deferred. Its own
// id is that of no request, so an older client passes over it, and just waits.
func Notice(id uint64) Reply { return Reply{Outcome: Deferred, Payload: wire.AppendUint(nil, id)} }

// Noticed returns the id of the request that a Notice is about.
func (p *Reply) Noticed() uint64 { return wire.NewReader(p.Payload).Uint(64) }

// ParseReply reads a reply, whose payload aliases the frame.
func ParseReply(b block.Block) (Reply, error) {
	if b.Kind() != KindReply {
		return Reply{}, Unexpected(b)
	}
	r := wire.NewReader(b.Body())
	id := r.Uint(64)
	reply := ReadOutcome(r)
	reply.ID = id
	return reply, r.Finish()
}

// AppendListed appends one of the messages in the reply to a List.
func AppendListed(b []byte, m transport.Message) []byte {
	return wire.AppendBytes(wire.AppendUint(m.Position.AppendTo(b), uint64(m.Type)), m.Payload)
}

func readListed(r *wire.Reader) transport.Message {
	return transport.Message{Position: journal.ReadPosition(r), Type: uint32(r.Uint(32)), Payload: r.Raw()}
}

// ParseListed reads the reply to a List. The messages alias it.
func ParseListed(payload []byte) (messages []transport.Message, err error) {
	r := wire.NewReader(payload)
	for r.More() {
		messages = append(messages, readListed(r))
	}
	return messages, r.Err()
}
