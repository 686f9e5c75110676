package apptest

import (
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/frame"
)

// Command runs a //tandem:command method, as an operator would. It returns the
// method's error, or decodes its reply into reply, unless that is nil.
func (a *App) Command(m, reply glue.Message) error {
	message := transport.Message{Type: m.ModelID(), Payload: m.AppendTo(nil)}
	got := a.ask(a.channel(transport.DeadLetters), frame.Request{Verb: frame.Command, Message: message})
	a.fireTimers(a.now)
	return got.decode(reply)
}
