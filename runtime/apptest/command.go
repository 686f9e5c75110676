package apptest

import (
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/transport"
)

// Command runs the //tandem:command method for message m, as an operator would, and returns the
// method's error. On success it decodes the method's reply into reply, unless reply is nil. In a
// sharded app, the command goes to the shard that owns its key, or to shard 0 if it has no key.
func (a *App) Command(m, reply glue.Message) error {
	message := transport.Message{Type: m.ModelID(), Payload: m.AppendTo(nil)}
	p := a.route(&a.reach[0].primary.Shard.Routing, message)[0]
	p.primary.ActFor(a.requester)
	got := p.ask(p.channel(transport.DeadLetters), frame.Request{Verb: frame.Command, Message: message})
	p.primary.ActFor(frame.Requester{})
	return a.await(got).decode(reply)
}
