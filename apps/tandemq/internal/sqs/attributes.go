package sqs

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
)

const (
	fifoAttribute = "FifoQueue"

	maxDelaySeconds      = 900
	maxWaitSeconds       = 20
	maxVisibilitySeconds = 12 * 60 * 60
	maxDocumentBytes     = 8 << 10
)

// attribute is one of a queue's that a client may set. Unless the store acts on it, it is kept as a label.
type attribute struct {
	name, usual string
	fifoOnly    bool
	clean       func(string) (_ string, valid bool)

	read  func(*queue.Settings) string
	write func(*queue.Settings, string)
}

var (
	visibility     = attribute{name: "VisibilityTimeout", usual: "30", clean: between(0, maxVisibilitySeconds)}
	maxSize        = attribute{name: "MaximumMessageSize", usual: "1048576", clean: between(1024, queue.MaxMessageBytes)}
	receiveWait    = attribute{name: "ReceiveMessageWaitTimeSeconds", usual: "0", clean: between(0, maxWaitSeconds)}
	dedupeByBody   = attribute{name: "ContentBasedDeduplication", usual: "false", fifoOnly: true, clean: truth}
	dedupeScope    = attribute{name: "DeduplicationScope", usual: "queue", fifoOnly: true, clean: oneOf("queue", "messageGroup")}
	fifoThroughput = attribute{name: "FifoThroughputLimit", usual: "perQueue", fifoOnly: true, clean: oneOf("perQueue", "perMessageGroupId")}

	// These are kept for the tools that set them, and do nothing.
	policy     = attribute{name: "Policy", clean: document}
	kmsKey     = attribute{name: "KmsMasterKeyId", clean: func(text string) (string, bool) { return text, text == "" || isPlain(text, 2048, ":/") }}
	kmsReuse   = attribute{name: "KmsDataKeyReusePeriodSeconds", clean: between(60, 24*60*60)}
	managedKey = attribute{name: "SqsManagedSseEnabled", usual: "false", clean: truth}

	attributes = []attribute{
		visibility, maxSize, receiveWait, dedupeByBody, dedupeScope, fifoThroughput, redrive, redriveAllow,
		inSeconds("DelaySeconds", 0, maxDelaySeconds, func(s *queue.Settings) *time.Duration { return &s.Delay }),
		inSeconds("MessageRetentionPeriod", 60, 14*24*60*60, func(s *queue.Settings) *time.Duration { return &s.KeepAge }),
		{name: fifoAttribute, fifoOnly: true, clean: truth, read: readFIFO, write: func(*queue.Settings, string) {}},
		policy, kmsKey, kmsReuse, managedKey,
	}
)

func between(least, most int) func(string) (string, bool) {
	return func(text string) (string, bool) {
		n, err := strconv.Atoi(text)
		return strconv.Itoa(n), err == nil && least <= n && n <= most
	}
}

func oneOf(choices ...string) func(string) (string, bool) {
	return func(text string) (string, bool) { return text, slices.Contains(choices, text) }
}

func truth(text string) (string, bool) { return oneOf("true", "false")(strings.ToLower(text)) }

func document(text string) (string, bool) {
	return text, text == "" || len(text) <= maxDocumentBytes && json.Valid([]byte(text)) && wire.IsText([]byte(text))
}

func inSeconds(name string, least, most int, field func(*queue.Settings) *time.Duration) attribute {
	return attribute{
		name: name, clean: between(least, most),
		read: func(s *queue.Settings) string { return strconv.Itoa(int(field(s).Seconds())) },
		write: func(s *queue.Settings, text string) {
			seconds, _ := strconv.Atoi(text) // it is clean
			*field(s) = time.Duration(seconds) * time.Second
		},
	}
}

func readFIFO(s *queue.Settings) string {
	if s.Ordered {
		return "true"
	}
	return ""
}

// attributeNamed returns nil for one that cannot be set.
func attributeNamed(name string) *attribute {
	if i := slices.IndexFunc(attributes, func(a attribute) bool { return a.name == name }); i >= 0 {
		return &attributes[i]
	}
	return nil
}

// get returns "" if a queue has none.
func (a *attribute) get(s *queue.Settings) string {
	if a.fifoOnly && !s.Ordered {
		return ""
	} else if a.read != nil {
		return a.read(s)
	}
	return cmp.Or(queue.LabelIn(s, a.name), a.usual)
}

func (a *attribute) number(s *queue.Settings) int {
	n, _ := strconv.Atoi(a.get(s)) // it was clean when it was set
	return n
}

func (a *attribute) set(s *queue.Settings, text string) error {
	text, valid := a.clean(text)
	switch {
	case !valid:
		return wire.InvalidAttributeValue.Errorf("Invalid value for the parameter %s.", a.name)
	case a.name == fifoAttribute && s.Ordered != (text == "true"):
		return wire.InvalidAttributeValue.Errorf("Invalid value for the parameter FifoQueue. Reason: Modifying queue type is not supported.")
	case a.write != nil:
		a.write(s, text)
	default:
		queue.SetLabel(s, a.name, text)
	}
	return nil
}

func unknownAttribute(name string) error {
	return wire.InvalidAttributeName.Errorf("Unknown Attribute %.80s.", name)
}

// applyAttributes sets the request's.
func (c *call) applyAttributes(name string, s *queue.Settings) error {
	if c.given(&kmsKey) != "" && strings.EqualFold(c.given(&managedKey), "true") {
		return wire.InvalidAttributeName.Errorf("You can use one type of server-side encryption (SSE) at one time. You can either enable KMS SSE or SQS SSE.")
	}
	for _, given := range c.Attributes {
		if err := c.applyAttribute(name, s, given); err != nil {
			return err
		}
	}
	if fifoThroughput.get(s) == "perMessageGroupId" && dedupeScope.get(s) == "queue" {
		return wire.InvalidAttributeValue.Errorf("Invalid value for the parameter FifoThroughputLimit. Reason: perMessageGroupId needs a DeduplicationScope of messageGroup.")
	}
	return nil
}

func (c *call) applyAttribute(name string, s *queue.Settings, given wire.Pair) error {
	a := attributeNamed(given.Name)
	switch {
	case !s.Ordered && (given.Name == dedupeScope.name || given.Name == fifoThroughput.name):
		return wire.InvalidAttributeName.Errorf("You can specify the %s only when FifoQueue is set to true.", given.Name)
	case a == nil, a.fifoOnly && !s.Ordered:
		return unknownAttribute(given.Name)
	case a.name == redrive.name:
		return c.applyRedrive(name, s, given.Value)
	}
	return a.set(s, given.Value)
}

// given returns the request's value for an attribute, or "".
func (c *call) given(a *attribute) string {
	for _, pair := range c.Attributes {
		if pair.Name == a.name {
			return pair.Value
		}
	}
	return ""
}

func (c *call) setAttributes() error {
	if len(c.Attributes) == 0 {
		return missing("Attribute.Name")
	}
	return c.configure(c.applyAttributes)
}

func (c *call) getAttributes(q *queue.Queue) error {
	stats, err := q.Stats()
	if err != nil {
		return err
	}
	all := c.describe(q, stats)
	for _, name := range c.AttributeNames {
		if name != "All" && !slices.ContainsFunc(all, func(p wire.Pair) bool { return p.Name == name }) {
			return unknownAttribute(name)
		}
	}
	all = slices.DeleteFunc(all, func(p wire.Pair) bool { return p.Value == "" || !c.asksFor(p.Name) })
	c.reply.Result(c.Action, func() { c.reply.Pairs(attributeMap, all) })
	return nil
}

var attributeMap = wire.Collection{JSON: "Attributes", Item: "Attribute", Key: "Name"}

func (c *call) asksFor(name string) bool {
	return slices.Contains(c.AttributeNames, "All") || slices.Contains(c.AttributeNames, name)
}

func (c *call) describe(q *queue.Queue, stats queue.Stats) []wire.Pair {
	setup := q.Setup()
	all := []wire.Pair{
		{Name: "QueueArn", Value: c.arnOf(q.Name())},
		{Name: "ApproximateNumberOfMessages", Value: strconv.FormatUint(stats.Waiting, 10)},
		{Name: "ApproximateNumberOfMessagesNotVisible", Value: strconv.FormatUint(stats.InFlight, 10)},
		{Name: "ApproximateNumberOfMessagesDelayed", Value: strconv.FormatUint(stats.Delayed, 10)},
		{Name: "CreatedTimestamp", Value: strconv.FormatInt(setup.Created.Unix(), 10)},
		{Name: "LastModifiedTimestamp", Value: strconv.FormatInt(setup.Changed.Unix(), 10)},
	}
	for i := range attributes {
		a := &attributes[i]
		switch {
		case a.name == kmsReuse.name && kmsKey.get(&setup.Settings) == "":
			all = append(all, wire.Pair{Name: a.name}) // it has no value without a key
		case setup.Ordered, !a.fifoOnly:
			all = append(all, wire.Pair{Name: a.name, Value: a.get(&setup.Settings)})
		}
	}
	return all
}
