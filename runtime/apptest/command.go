package apptest

import (
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/frame"
)

// Command runs a //tandem:command method, as an operator would. It returns the
// method's error, or decodes its reply into reply, unless that is nil. Among several
// shards, a command goes to the one that owns its key, or else to shard 0.
func (a *App) Command(m, reply glue.Message) error {
	message := transport.Message{Type: m.ModelID(), Payload: m.AppendTo(nil)}
	p := a.route(a.reach[0].primary.Routing(), message)[0]
	got := p.ask(p.channel(transport.DeadLetters), frame.Request{Verb: frame.Command, Message: message})
	a.fireTimers(a.now)
	return got.decode(reply)
}
