package codegen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
)

// modelView is what the model's template sees: a schema without what is
// retired, and with the names that things have in Go.
type modelView struct {
	*model.Schema
	Package string
	Source  string

	names names
}

func newModelView(schema *model.Schema) modelView {
	namespace := strings.Split(cmp.Or(schema.Namespace, schema.Name), ".")
	return modelView{Schema: schema, Package: packageName(namespace[len(namespace)-1]), names: nameAll(schema)}
}

// GoName returns the Go name of a type in the model.
func (v modelView) GoName(name string) string { return v.names.types[name] }

// fieldView is a field, and its name in Go.
type fieldView struct {
	model.Field
	Go string
}

// Fields returns a struct's live fields, as they were declared.
func (v modelView) Fields(s *model.Struct) (fields []fieldView) {
	for _, f := range live(s.Fields) {
		fields = append(fields, fieldView{f, v.names.members[within{s.Name, f.Name}]})
	}
	return fields
}

// ByID returns a struct's live fields in the order of encoding. Equal messages must have equal
// bytes, however the model is rearranged, for a timer to be found by its message.
func (v modelView) ByID(s *model.Struct) []fieldView {
	return slices.SortedFunc(slices.Values(v.Fields(s)), func(a, b fieldView) int { return cmp.Compare(a.ID, b.ID) })
}

// Adder returns an expression for the buffer b with the id of one of a struct's fields appended.
func (v modelView) Adder(s *model.Struct, id uint16) string {
	short := 15
	if v.Entity(s.Name) == s && v.HasPosition(s) {
		short--
	}
	encoded := slices.DeleteFunc(live(s.Fields), func(f model.Field) bool { return f.Name == s.Key || f.Type.IsCollection() })
	switch {
	case len(encoded) > short:
		return fmt.Sprintf("fields.Add(b, %d)", id)
	case id >= wire.SmallUint:
		return fmt.Sprintf("fields.AddShortWide(b, %d)", id)
	}
	return fmt.Sprintf("fields.AddShort(b, %d)", id)
}

// LiveMessages returns the messages that have code.
func (v modelView) LiveMessages() []*model.Struct { return live(v.Messages) }

// Handleable returns the messages that have code, and are not errors.
func (v modelView) Handleable() []*model.Struct {
	return slices.DeleteFunc(v.LiveMessages(), func(m *model.Struct) bool { return m.Status != 0 })
}

// constantView is an enum's constant. A switch may have only the first with each number and code.
type constantView struct {
	model.Constant
	Go                   string
	NewNumber, NewCoding bool
}

// Constants returns an enum's live constants.
func (v modelView) Constants(e *model.Enum) (constants []constantView) {
	numbers, codes := map[int32]bool{}, map[string]bool{"": true}
	for _, c := range live(e.Constants) {
		constants = append(constants, constantView{c, v.names.members[within{e.Name, c.Name}], !numbers[c.Number], !codes[c.Code]})
		numbers[c.Number], codes[c.Code] = true, true
	}
	return constants
}

// HasCodes reports whether an enum's constants stand for chars or strings.
func (v modelView) HasCodes(e *model.Enum) bool {
	return slices.ContainsFunc(live(e.Constants), func(c model.Constant) bool { return c.Code != "" })
}

// channelView is a channel, and the live messages that it carries.
type channelView struct {
	*model.Channel
	Go      string
	Carries []carried
}

// carried has the Go names of a message, of the method that calls with it, and of its reply if it has one.
type carried struct{ Message, Method, Reply string }

// LiveChannels returns the channels that have code.
func (v modelView) LiveChannels() (channels []channelView) {
	for _, c := range live(v.Channels) {
		view := channelView{Channel: c, Go: v.names.channels[c.Name]}
		for _, name := range c.Messages {
			if !v.Message(name).Retired {
				view.Carries = append(view.Carries, carried{v.GoName(name), v.names.calls[within{c.Name, name}], v.GoName(c.Replies[name])})
			}
		}
		channels = append(channels, view)
	}
	return channels
}

// IsCarried reports whether a live channel carries a message.
func (v modelView) IsCarried(message string) bool {
	return slices.ContainsFunc(live(v.Channels), func(c *model.Channel) bool { return slices.Contains(c.Messages, message) })
}

// replyTo returns the name of the reply that the model gives a message, if any.
func (v modelView) replyTo(message string) string {
	for _, c := range v.Channels {
		if reply := c.Replies[message]; reply != "" {
			return reply
		}
	}
	return ""
}
