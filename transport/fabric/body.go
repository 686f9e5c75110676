package fabric

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/transport"
)

// A body that Tandem writes is one of these. The stamp is in the body because not
// every broker has headers. Anything else is taken for plain JSON.
//
//	0xC1, then in MessagePack: version, model, publisher, filtered, epoch, sequence, type, message
//	{"tandem":1,"publisher":"…","position":"2:17","type":"Total","message":{…}}
const (
	bodyVersion = 1
	binaryStart = 0xC1 // which begins neither UTF-8 nor MessagePack
	jsonStart   = `{"tandem":`

	maxJSONBytes = 4 * transport.MaxMessageBytes
)

// stamp says who published a message, and its place among that publisher's.
type stamp struct {
	publisher []byte // empty for plain JSON
	position  transport.Position
	filtered  bool // the publisher skips sequences by design
}

func (s *stamp) check() error {
	if len(s.publisher) == 0 || len(s.publisher) > maxNameBytes || bytes.ContainsFunc(s.publisher, isForeign) || s.position.Seq == 0 || s.position.Seq > math.MaxInt64 {
		return errors.New("its publisher or position is malformed")
	}
	return nil
}

// PositionOf returns the position with which a publisher stamped a record's body, or zero if the body
// has no stamp.
func PositionOf(body []byte) transport.Position {
	opened, _ := unwrap(body)
	return opened.position
}

// StampOf is like PositionOf, and also returns the publisher's name, which may alias the body.
func StampOf(body []byte) (publisher []byte, at transport.Position) {
	opened, _ := unwrap(body)
	return opened.publisher, opened.position
}

// appendBody falls back on binary for a message that has no JSON, such as one
// that the model has since retired, rather than lose it or wait for ever.
func (c *Channel) appendBody(b []byte, s *stamp, m transport.Message) []byte {
	for i := 0; c.topic.json && i < len(c.messages); i++ {
		if c.messages[i].ID == m.Type {
			if text, err := c.appendJSON(b, s, c.messages[i], m.Payload); err == nil {
				return text
			}
		}
	}
	b = wire.AppendString(wire.AppendUint(append(b, binaryStart), bodyVersion), c.name.Model)
	b = s.position.AppendTo(wire.AppendBool(wire.AppendBytes(b, s.publisher), s.filtered))
	return append(wire.AppendUint(b, uint64(m.Type)), m.Payload...)
}

func (c *Channel) appendJSON(b []byte, s *stamp, message *model.Struct, payload []byte) ([]byte, error) {
	b = fmt.Appendf(b, `%s%d,"publisher":"%s","position":"%v",`, jsonStart, bodyVersion, s.publisher, s.position)
	if s.filtered {
		b = append(b, `"filtered":true,`...)
	}
	b = append(jsonform.AppendString(append(b, `"type":`...), message.Name), `,"message":`...)
	b, err := c.codec.AppendJSON(b, jsonform.Message(message.Name), payload)
	return append(b, '}'), err
}

// contents are a body's, which they may alias.
type contents struct {
	stamp
	message []byte

	head   []byte // of a binary body: all before its sequence
	model  []byte
	typeID uint32

	typeName string // of JSON
}

func isStamped(body []byte) bool {
	return len(body) > 0 && body[0] == binaryStart || bytes.HasPrefix(body, []byte(jsonStart))
}

// unwrap opens a body that Tandem wrote. Of any other it returns nothing.
func unwrap(body []byte) (c contents, err error) {
	switch {
	case len(body) > 0 && body[0] == binaryStart:
		c, err = unwrapBinary(body)
	case bytes.HasPrefix(body, []byte(jsonStart)):
		c, err = unwrapJSON(body)
	default:
		return c, nil
	}
	if err == nil {
		err = c.check()
	}
	if err != nil {
		return contents{}, err
	}
	return c, nil
}

func unwrapBinary(body []byte) (c contents, err error) {
	r := wire.NewReader(body[1:])
	if version := r.Uint(64); r.Err() == nil && version != bodyVersion {
		return c, unknownVersion(version)
	}
	c.model = r.Raw()
	c.publisher = r.Raw()
	c.filtered = r.Bool()
	c.position.Epoch = r.Uint(64)
	c.head = body[:1+r.Offset()]
	c.position.Seq = r.Uint(64)
	c.typeID = uint32(r.Uint(32))
	c.message = r.Rest()
	return c, r.Err()
}

// readAfterHead is for a binary body whose head has been seen before. It leaves anything amiss to read.
func readAfterHead(rest []byte) (seq uint64, m transport.Message, ok bool) {
	r := wire.NewReader(rest)
	seq = r.Uint(63)
	m.Type = uint32(r.Uint(32))
	m.Payload = r.Rest()
	return seq, m, r.Err() == nil && seq != 0 && len(m.Payload) <= transport.MaxMessageBytes
}

func unwrapJSON(body []byte) (c contents, err error) {
	var fields struct {
		Tandem                    uint64
		Publisher, Position, Type string
		Filtered                  bool
		Message                   json.RawMessage
	}
	if err := json.Unmarshal(body, &fields); err != nil {
		return c, fmt.Errorf(`it is not JSON of the form {"type":"NAME","message":{…}}: %w`, err)
	} else if fields.Tandem > bodyVersion {
		return c, unknownVersion(fields.Tandem)
	}
	epoch, seq, _ := strings.Cut(fields.Position, ":")
	c = contents{stamp: stamp{publisher: []byte(fields.Publisher), filtered: fields.Filtered}, message: fields.Message, typeName: fields.Type}
	c.position.Epoch, err = strconv.ParseUint(epoch, 10, 64)
	if err == nil {
		c.position.Seq, _ = strconv.ParseUint(seq, 10, 64) // check refuses what a failure gives
	}
	return c, nil
}

func unknownVersion(version uint64) error {
	return fmt.Errorf("it is in version %d of the format, and this build reads %d", version, bodyVersion)
}

// read returns the message in a body, or else one that says why there is none.
func (c *Channel) read(body []byte) (_ stamp, head []byte, _ transport.Message) {
	if len(body) > maxJSONBytes {
		return stamp{}, nil, transport.Unreadable(body, fmt.Errorf("its %d bytes are over the limit of %d", len(body), maxJSONBytes))
	}
	opened, err := unwrap(body)
	if err == nil && opened.message == nil && len(opened.publisher) == 0 {
		opened, err = c.unwrapPlain(body)
	}
	var m transport.Message
	if err == nil {
		m, err = c.messageIn(&opened)
	}
	if err == nil && len(m.Payload) > transport.MaxMessageBytes {
		err = transport.ErrTooLarge
	}
	if err != nil {
		return opened.stamp, nil, transport.Unreadable(body, err)
	}
	return opened.stamp, opened.head, m
}

func (c *Channel) unwrapPlain(body []byte) (contents, error) {
	if c.plain != nil {
		return contents{message: body, typeName: c.plain.Name}, nil
	}
	opened, err := unwrapJSON(body)
	opened.stamp = (stamp{})
	if err == nil && (opened.typeName == "" || opened.message == nil) {
		err = errors.New(`it lacks "type" or "message"; for JSON that is just the message, add type=NAME to the topic's URL`)
	}
	return opened, err
}

func (c *Channel) messageIn(opened *contents) (m transport.Message, err error) {
	if opened.head != nil && string(opened.model) != c.name.Model {
		return m, fmt.Errorf("it is of model %.100q, not %s", opened.model, c.name.Model)
	} else if opened.head != nil {
		return transport.Message{Type: opened.typeID, Payload: opened.message}, nil
	}
	message, err := c.messageCalled(opened.typeName)
	if err != nil {
		return m, err
	}
	if m.Payload, err = c.codec.FromJSON(jsonform.Message(message.Name), opened.message); err != nil {
		return m, fmt.Errorf("%s: %w", message.Name, err)
	}
	m.Type = message.ID
	return m, nil
}
