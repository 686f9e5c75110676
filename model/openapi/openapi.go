// Package openapi describes an app's HTTP port in OpenAPI 3.1, from its model. docs/http.md describes the port itself.
package openapi

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/tandem-platform/tandem/model"
)

const (
	mediaJSON   = "application/json"
	mediaLines  = "application/x-ndjson"
	mediaEvents = "text/event-stream"
)

// Mark is how every document starts, by which a tool knows that it may overwrite one.
const Mark = "{\n  \"x-generated-by\": \"tandem\","

// builder gathers the paths of one document, and the schemas that they use.
type builder struct {
	model   *model.Schema
	paths   map[string]map[string]operation
	schemas map[string]*schema
}

// Document returns the JSON that describes an app with a model. queries are the ids of the messages that can be sent by GET too.
func Document(declared *model.Schema, queries []uint32) []byte {
	b := builder{declared.Outward(), map[string]map[string]operation{}, map[string]*schema{}}
	for _, c := range b.model.Channels {
		if !c.Retired {
			b.addChannel(c, queries)
		}
	}
	text, err := json.MarshalIndent(document{
		Generator: "tandem",
		OpenAPI:   "3.1.0",
		Info:      info{declared.Name, declared.Doc, fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(b.model.Encode())))},
		Servers:   []server{{"/"}},
		Security:  []map[string][]string{{"token": {}}, {"certificate": {}}, {}},
		Paths:     b.paths,
		Components: components{b.schemas, map[string]securityScheme{
			"token": {"http", "bearer"}, "certificate": {Type: "mutualTLS"},
		}},
	}, "", "  ")
	if err != nil {
		panic(err) // every number in it is finite
	}
	return append(text, '\n')
}

func (b *builder) addChannel(c *model.Channel, queries []uint32) {
	var messages []*model.Struct
	for _, name := range c.Messages {
		if m := b.model.Message(name); !m.Retired {
			messages = append(messages, m)
		}
	}
	path := "/channels/" + c.Name
	if b.model.DirectionOf(c) != model.In {
		b.paths[path] = map[string]operation{"get": b.read(c, messages), "post": b.ack(c)}
	}
	if !c.TakesClients() {
		return
	}
	for _, m := range messages {
		methods := map[string]operation{"post": b.post(c, m)}
		if slices.Contains(queries, m.ID) {
			methods["get"] = b.get(c, m)
		}
		b.paths[path+"/"+m.Name] = methods
	}
}

func (b *builder) post(c *model.Channel, m *model.Struct) operation {
	batchOnly := func(name, kind, description string) parameter {
		return parameter{Name: name, In: "query", Description: "For a batch. " + description, Schema: &schema{Type: kind}}
	}
	o := operation{
		ID: c.Name + "_" + m.Name, Tags: []string{c.Name}, Summary: "Have the app handle a " + m.Name, Description: m.Doc,
		Parameters: []parameter{
			{
				Name: "Idempotency-Key", In: "header", Schema: &schema{Type: "string", MaxLength: new(255.0)},
				Description: "For 24 hours, a repeat with this key gets the first outcome, and runs no handler. Line N of a batch has the key KEY/N.",
			},
			traceParent,
			batchOnly("stop_on_failure", "boolean", "Run no line after one that fails."),
			batchOnly("first_line", "integer", "The number of the first line."),
			batchOnly("window", "integer", "Remember only this many of the last lines. It needs a key that starts with tandem-retry:."),
		},
		RequestBody: &body{"One message, or a batch with one on each line.", true, content{
			mediaJSON: {b.structOf(m, input)}, mediaLines: {&schema{Type: "string"}},
		}},
		Responses: b.failures(true),
	}
	done := response{Description: "The reply; for a batch, a line of JSON for each message, with its line, its status, and its reply or error.", Content: content{
		mediaLines: {&schema{Type: "string"}},
	}}
	if reply := b.model.Message(c.Replies[m.Name]); reply != nil {
		done.Content[mediaJSON] = media{b.structOf(reply, output)}
	} else {
		o.Responses["204"] = response{Description: "The message has taken effect."}
	}
	o.Responses["200"] = done
	return o
}

var traceParent = parameter{Name: "traceparent", In: "header", Description: "A W3C trace context.", Schema: &schema{Type: "string"}}

func (b *builder) get(c *model.Channel, m *model.Struct) operation {
	o := operation{
		ID: c.Name + "_" + m.Name + "_query", Tags: []string{c.Name}, Summary: "Make the query " + m.Name, Description: m.Doc,
		Parameters: []parameter{traceParent}, Responses: b.failures(true),
	}
	for _, f := range m.Fields {
		if f.Retired {
			continue
		}
		p := parameter{Name: f.Name, In: "query", Description: describe(f, input), Required: f.IsNeeded(), Schema: b.typeOf(f.Type.Unwrapped(), input)}
		bound(p.Schema, f)
		if IsStructured(f.Type) {
			p.Content = content{mediaJSON: {p.Schema}}
			p.Schema = nil
		}
		o.Parameters = append(o.Parameters, p)
	}
	reply := &schema{Type: "object"}
	if declared := b.model.Message(c.Replies[m.Name]); declared != nil {
		reply = b.structOf(declared, output)
	}
	o.Responses["200"] = response{"The reply.", content{mediaJSON: {reply}}}
	return o
}

func (b *builder) read(c *model.Channel, messages []*model.Struct) operation {
	position := plain("position", "string", "Such as 2:17.")
	line := b.define(c.Name+".Line", func() *schema {
		s := new(schema)
		for _, m := range messages {
			s.AnyOf = append(s.AnyOf, object(3, position, property{"type", &schema{Type: "string", Const: m.Name}}, property{"message", b.structOf(m, output)}))
		}
		s.AnyOf = append(s.AnyOf,
			object(2, plain("gap", "string", "Why the next message does not follow the last."), plain("after", "string", ""), plain("missed", "integer", "")),
			object(2, position, plain("undecodable", "string", "Why this node cannot show the message."), plain("type_id", "integer", ""), plain("payload", "string", "")),
			b.problem())
		return s
	})
	o := operation{
		ID: c.Name + "_stream_read", Tags: []string{c.Name}, Summary: "Stream the channel's messages, without acking them", Description: c.Doc,
		Parameters: []parameter{
			{Name: "after", In: "query", Description: "Start after this position.", Schema: &schema{Type: "string"}},
			{Name: "follow", In: "query", Description: "If false, end after the messages that are waiting now.", Schema: &schema{Type: "boolean"}},
			{Name: "limit", In: "query", Description: "End after this many messages.", Schema: &schema{Type: "integer", Minimum: new(1.0)}},
			{Name: "Last-Event-ID", In: "header", Description: "Overrides after.", Schema: &schema{Type: "string"}},
		},
		Responses: b.failures(false),
	}
	o.Responses["200"] = response{"A stream, in which each line, or the data of each event, has this schema.", content{mediaLines: {line}, mediaEvents: {line}}}
	return o
}

func (b *builder) ack(c *model.Channel) operation {
	o := operation{
		ID: c.Name + "_stream_ack", Tags: []string{c.Name}, Summary: "Let the app discard the channel's messages up to a position",
		Parameters: []parameter{{Name: "ack", In: "query", Required: true, Schema: &schema{Type: "string"}}},
		Responses:  b.failures(false),
	}
	o.Responses["204"] = response{Description: "They are acked."}
	return o
}

func (b *builder) problem() *schema {
	return b.define("Tandem.Problem", func() *schema {
		return object(1, plain("error", "string", ""),
			plain("outcome_unknown", "boolean", "The message may have taken effect. Repeat the request with its key."),
			plain("took_effect", "boolean", "The message has taken effect."))
	})
}

// failures returns the responses that are errors. A model does not say which handler returns which of its errors, so each may return any.
func (b *builder) failures(runsHandler bool) map[string]response {
	responses := map[string]response{
		"4XX": {"The request has been refused, and has had no effect. After 429, try again later.", content{mediaJSON: {b.problem()}}},
		"5XX": {"The request has failed. The body says whether it has taken effect.", content{mediaJSON: {b.problem()}}},
	}
	for _, e := range b.model.Messages {
		if !runsHandler || e.Status == 0 || e.Retired {
			continue
		}
		status := fmt.Sprint(e.Status)
		if _, known := responses[status]; !known {
			responses[status] = response{"A handler may have refused with one of the app's errors.", content{mediaJSON: {&schema{AnyOf: []*schema{b.problem()}}}}}
		}
		either := responses[status].Content[mediaJSON].Schema
		either.AnyOf = slices.Insert(either.AnyOf, len(either.AnyOf)-1, b.define(e.Name+".Error", func() *schema {
			return object(3, plain("error", "string", ""), property{"type", &schema{Type: "string", Const: e.Name}}, property{"fields", b.structOf(e, output)})
		}))
	}
	return responses
}
