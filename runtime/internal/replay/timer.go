package replay

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport"
)

// IsTimers reports whether this is the table of the timers.
func (t *Table) IsTimers() bool { return t.ID == store.ItemsID(0, builtin.TimersField) }

// IsPrivate reports whether the table is the runtime's book-keeping, which no path leads to.
func (t *Table) IsPrivate() bool { return t.ID <= 0 && t.ID > store.ItemsID(1, 0) && !t.IsTimers() }

// Timer returns the message that a timer will deliver.
func (r *Row) Timer() (m transport.Message) {
	in := wire.NewReader([]byte(r.Key))
	m.Payload, m.Type = builtin.OpenTimerKey(in.Raw())
	return m
}

// timerStep spells a timer as its message's name and JSON, since that is what a handler knows it by.
func (s *State) timerStep(m transport.Message) string {
	if declared := s.Schema.MessageWithID(m.Type); declared != nil {
		if text, err := s.Codec.AppendJSON([]byte(declared.Name), jsonform.Message(declared.Name), m.Payload); err == nil {
			return escape(string(text), "")
		}
	}
	return fmt.Sprintf("%d:%x", m.Type, m.Payload)
}

func (s *State) parseTimerKey(step string) (string, error) {
	text, err := unescape(step)
	if err != nil {
		return "", err
	}
	name, fields, _ := strings.Cut(text, "{")
	declared := s.Schema.Message(name)
	if declared == nil {
		return "", errors.New(`a timer is a message's name and its JSON, such as Expire{"id":7}`)
	} else if name == text {
		fields = "}"
	}
	payload, err := s.Codec.FromJSON(jsonform.Message(name), []byte("{"+fields))
	return string(wire.AppendBytes(nil, builtin.SealTimerKey(payload, declared.ID))), err
}
