// Package wire is SQS's two protocols: Query, with forms in and XML out, and JSON 1.0.
// Either becomes the same Request, and a Reply writes either. It checks syntax and types only.
package wire

import (
	"encoding/base64"
	"iter"
	"net/http"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/runtime/state"
)

// Protocol is how a request is written, and must be answered.
type Protocol int

// The protocols.
const (
	Query Protocol = iota
	JSON
	QueryToJSON // a Query request that accepts JSON. Its answer has XML's structure.
)

// TargetHeader names the action in JSON.
const TargetHeader = "X-Amz-Target"

// ProtocolOf returns the one in which a request must be answered.
func ProtocolOf(h http.Header) Protocol {
	if len(h[TargetHeader]) > 0 || strings.HasPrefix(h.Get("Content-Type"), "application/x-amz-json") {
		return JSON
	}
	if strings.HasPrefix(h.Get("Accept"), "application/json") {
		return QueryToJSON
	}
	return Query
}

// Request has the parameters of every action, since a name means the same in all that have it.
type Request struct {
	Action string

	QueueURL, QueueName, QueueNamePrefix string
	NextToken                            string
	MaxResults                           state.Optional[int]
	Attributes, Tags                     []Pair
	AttributeNames, TagKeys              []string

	Entry   // of an action on one message
	Entries []Entry

	MessageAttributeNames    []string
	MaxMessages, WaitSeconds state.Optional[int]
	AttemptID                state.Optional[string]

	SourceARN, DestinationARN, TaskHandle string
	MessagesPerSecond                     state.Optional[int]
}

// Entry is the parameters for one message. Its bytes alias what was decoded.
type Entry struct {
	ID string

	Body                                []byte
	DelaySeconds                        state.Optional[int]
	GroupID, DeduplicationID            state.Optional[string]
	MessageAttributes, SystemAttributes []Attribute

	ReceiptHandle     []byte
	VisibilitySeconds state.Optional[int]
}

// Pair is a queue's attribute, or a tag.
type Pair struct{ Name, Value string }

// Attribute is one of a message's.
type Attribute struct {
	Name, Type   string
	Text, Binary []byte
	HasLists     bool // which SQS reserves
}

// Decoder keeps its memory from one request to the next. The zero value is ready.
type Decoder struct {
	tree
	protocol Protocol
	err      error // the first
}

// DecodeJSON overwrites body, and r.
func (d *Decoder) DecodeJSON(r *Request, target string, body []byte) error {
	d.start(JSON)
	if err := d.parseJSON(body); err != nil {
		return err
	}
	d.bindRequest(r)
	r.Action = strings.TrimPrefix(target, "AmazonSQS.")
	return d.err
}

// DecodeQuery takes parameters from a URL's query and from a body. It overwrites both, and r.
func (d *Decoder) DecodeQuery(r *Request, query, body []byte) error {
	d.start(Query)
	if err := d.parseForm(query); err != nil {
		return err
	} else if err := d.parseForm(body); err != nil {
		return err
	}
	d.bindRequest(r)
	return d.err
}

// Forget lets go of the last request's bytes.
func (d *Decoder) Forget() { d.reset() }

func (d *Decoder) start(protocol Protocol) {
	d.reset()
	d.nodes = append(d.nodes, node{kind: kindObject})
	d.protocol, d.err = protocol, nil
}

// bindRequest passes over names that it does not know, as SQS does. Of a collection's names, JSON's is first.
func (d *Decoder) bindRequest(r *Request) {
	*r = Request{}
	for n := range d.fields(&d.nodes[root]) {
		switch string(n.name) {
		case "Action":
			r.Action = d.text(n)
		case "QueueUrl":
			r.QueueURL = d.text(n)
		case "QueueName":
			r.QueueName = d.text(n)
		case "QueueNamePrefix":
			r.QueueNamePrefix = d.text(n)
		case "NextToken":
			r.NextToken = d.text(n)
		case "MaxResults":
			r.MaxResults = d.integer(n)
		case "Attributes", "Attribute":
			r.Attributes = d.pairs(n)
		case "Tags", "tags", "Tag":
			r.Tags = d.pairs(n)
		case "AttributeNames", "AttributeName", "MessageSystemAttributeNames", "MessageSystemAttributeName":
			r.AttributeNames = append(r.AttributeNames, d.texts(n)...)
		case "TagKeys", "TagKey":
			r.TagKeys = d.texts(n)
		case "Entries", "SendMessageBatchRequestEntry", "DeleteMessageBatchRequestEntry", "ChangeMessageVisibilityBatchRequestEntry":
			r.Entries = d.entries(n)
		case "MessageAttributeNames", "MessageAttributeName":
			r.MessageAttributeNames = d.texts(n)
		case "MaxNumberOfMessages":
			r.MaxMessages = d.integer(n)
		case "WaitTimeSeconds":
			r.WaitSeconds = d.integer(n)
		case "ReceiveRequestAttemptId":
			r.AttemptID = state.Some(d.text(n))
		case "SourceArn":
			r.SourceARN = d.text(n)
		case "DestinationArn":
			r.DestinationARN = d.text(n)
		case "TaskHandle":
			r.TaskHandle = d.text(n)
		case "MaxNumberOfMessagesPerSecond":
			r.MessagesPerSecond = d.integer(n)
		default:
			d.bindEntry(&r.Entry, n)
		}
	}
}

func (d *Decoder) bindEntry(e *Entry, n *node) {
	switch string(n.name) {
	case "Id":
		e.ID = d.text(n)
	case "MessageBody":
		e.Body = d.bytes(n)
	case "DelaySeconds":
		e.DelaySeconds = d.integer(n)
	case "MessageGroupId":
		e.GroupID = state.Some(d.text(n))
	case "MessageDeduplicationId":
		e.DeduplicationID = state.Some(d.text(n))
	case "MessageAttributes", "MessageAttribute":
		e.MessageAttributes = d.attributes(n)
	case "MessageSystemAttributes", "MessageSystemAttribute":
		e.SystemAttributes = d.attributes(n)
	case "ReceiptHandle":
		e.ReceiptHandle = d.bytes(n)
	case "VisibilityTimeout":
		e.VisibilitySeconds = d.integer(n)
	}
}

func (d *Decoder) entries(list *node) []Entry {
	entries := make([]Entry, 0, list.count)
	for item := range d.items(list) {
		entries = append(entries, Entry{})
		for n := range d.fields(item) {
			d.bindEntry(&entries[len(entries)-1], n)
		}
	}
	return entries
}

func (d *Decoder) attributes(mapping *node) (all []Attribute) {
	for name, value := range d.members(mapping) {
		a := Attribute{Name: name}
		for n := range d.fields(value) {
			switch string(n.name) {
			case "DataType":
				a.Type = d.text(n)
			case "StringValue":
				a.Text = d.bytes(n)
			case "BinaryValue":
				a.Binary = d.binary(n)
			case "StringListValues", "StringListValue", "BinaryListValues", "BinaryListValue":
				a.HasLists = a.HasLists || n.count > 0
			}
		}
		all = append(all, a)
	}
	return all
}

func (d *Decoder) pairs(mapping *node) (all []Pair) {
	for name, value := range d.members(mapping) {
		all = append(all, Pair{name, d.text(value)})
	}
	return all
}

func (d *Decoder) texts(list *node) (all []string) {
	for item := range d.items(list) {
		all = append(all, d.text(item))
	}
	return all
}

// fields visits those of a structure, but for nulls.
func (d *Decoder) fields(n *node) iter.Seq[*node] {
	if n.kind != kindObject && n.kind != kindNull {
		d.mistyped(n, "a structure")
	}
	return d.children(n)
}

// items visits those of a list. A form numbers them, or has just one, or has empty text for none.
func (d *Decoder) items(list *node) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		switch {
		case d.protocol == JSON && list.kind != kindArray:
			d.mistyped(list, "a list")
		case d.protocol == JSON, list.count > 0 && isDigits(d.nodes[list.first].name):
			d.children(list)(yield)
		case list.count > 0 || len(list.text) > 0:
			yield(list)
		}
	}
}

// members visits those of a map. In a form, that is a list of names and values.
func (d *Decoder) members(mapping *node) iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		if d.protocol == JSON {
			d.fields(mapping)(func(n *node) bool { return yield(string(n.name), n) })
			return
		}
		for item := range d.items(mapping) {
			name, value := "", &node{kind: kindNull}
			for n := range d.fields(item) {
				switch string(n.name) {
				case "Name", "Key":
					name = d.text(n)
				case "Value":
					value = n
				}
			}
			if !yield(name, value) {
				return
			}
		}
	}
}

func (d *Decoder) bytes(n *node) []byte {
	if n.kind != kindText && n.kind != kindNull {
		d.mistyped(n, "a string")
	}
	return n.text
}

func (d *Decoder) text(n *node) string { return string(d.bytes(n)) }

func (d *Decoder) integer(n *node) state.Optional[int] {
	number, err := strconv.ParseInt(string(n.text), 10, 32)
	if err != nil {
		d.mistyped(n, "an integer")
	}
	return state.Some(int(number))
}

func (d *Decoder) binary(n *node) []byte {
	decoded, err := base64.StdEncoding.AppendDecode(nil, d.bytes(n))
	if err != nil {
		d.mistyped(n, "in base64")
	}
	return decoded
}

func (d *Decoder) mistyped(n *node, want string) {
	switch {
	case d.err != nil:
		return
	case d.protocol == JSON:
		d.err = Serialization.Errorf("The value of %.80q must be %s.", n.name, want)
	default:
		d.err = InvalidParameterValue.Errorf("Value %.80s for parameter %.80s is invalid. Reason: It must be %s.", n.text, n.name, want)
	}
}

func isDigits(b []byte) bool { return len(b) > 0 && countDigits(b) == len(b) }

func countDigits(b []byte) (count int) {
	for count < len(b) && '0' <= b[count] && b[count] <= '9' {
		count++
	}
	return count
}
