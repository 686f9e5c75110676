package engine

import (
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/frame"
)

// command runs one of the app's commands. They come on the dead letters'
// channel, which is the operator's, and no other channel routes to them.
func (e *Engine) command(q *frame.Request) frame.Reply {
	i := slices.IndexFunc(e.binding.Handlers, func(h txn.Handler) bool { return h.Command && h.Type == q.Message.Type })
	if i < 0 {
		return Refuse(fmt.Errorf("the primary has no command for %s", e.messageName(q.Message.Type)))
	} else if err := e.admit(&e.routing, q.Message); err != nil {
		return Refuse(err)
	}
	return e.reply(cause.Origin{Kind: cause.Command}, q, func() (*transport.Message, error) {
		return e.transact(&e.binding.Handlers[i], q.Message.Payload)
	})
}
