package gateway

import (
	"net/http"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/web"
)

// description is what a program that has no model file needs to know. It
// leaves out the state, and all that is retired.
type description struct {
	Model    string                        `json:"model"`
	Channels map[string]channelDescription `json:"channels"`
	Messages map[string][]admin.Field      `json:"messages"`
	Errors   map[string]errorDescription   `json:"errors,omitempty"`
	Values   map[string][]admin.Field      `json:"values"`
	Enums    map[string][]string           `json:"enums"`
	Strings  map[string]int                `json:"strings"` // the limit of each, in bytes
}

type channelDescription struct {
	Messages  []string          `json:"messages"`
	Replies   map[string]string `json:"replies"`
	Direction model.Direction   `json:"direction,omitempty"`
	From      string            `json:"from,omitempty"`
}

type errorDescription struct {
	Status int           `json:"status"`
	Fields []admin.Field `json:"fields"`
}

func (g *Gateway) describe(w http.ResponseWriter, _ *http.Request) error {
	d := description{
		Model: g.schema.Name, Messages: describeStructs(g.schema.Messages), Values: describeStructs(g.schema.Values),
		Channels: map[string]channelDescription{}, Enums: map[string][]string{}, Strings: map[string]int{},
		Errors: map[string]errorDescription{},
	}
	for name, c := range g.channels {
		d.Channels[name] = c.describe(g.schema.Channel(name))
	}
	for _, m := range g.schema.Messages {
		if m.Status != 0 && !m.Retired {
			d.Errors[m.Name] = errorDescription{m.Status, describeFields(m)}
		}
	}
	for _, e := range g.schema.Enums {
		d.Enums[e.Name] = []string{}
		for _, c := range e.Constants {
			if !c.Retired {
				d.Enums[e.Name] = append(d.Enums[e.Name], c.Name)
			}
		}
	}
	for _, s := range g.schema.Strings {
		d.Strings[s.Name] = s.Max
	}
	web.WriteJSON(w, http.StatusOK, d)
	return nil
}

func (g *Gateway) describeAPI(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/json")
	_, _ = pacedWriter{w}.Write(g.openAPI()) // there is nobody left to tell
	return nil
}

func (c *channel) describe(declared *model.Channel) channelDescription {
	d := channelDescription{Messages: []string{}, Replies: map[string]string{}, Direction: c.direction, From: declared.From}
	for _, name := range declared.Messages {
		if c.messages[name] == nil {
			continue
		}
		d.Messages = append(d.Messages, name)
		if reply, replies := declared.Replies[name]; replies {
			d.Replies[name] = reply
		}
	}
	return d
}

func describeStructs(structs []*model.Struct) map[string][]admin.Field {
	described := map[string][]admin.Field{}
	for _, s := range structs {
		if !s.Retired && s.Status == 0 {
			described[s.Name] = describeFields(s)
		}
	}
	return described
}

func describeFields(s *model.Struct) []admin.Field {
	fields := []admin.Field{}
	for _, f := range s.Fields {
		if !f.Retired {
			fields = append(fields, admin.Field{Name: f.Name, Type: f.Type.String(), Rules: f.Rules})
		}
	}
	return fields
}
