package gateway

import (
	"net/http"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

// Admin adds the routes for dead letters, for timers, and for the commands of some types of message, to a node's admin endpoint.
func (g *Gateway) Admin(others http.Handler, commandTypes []uint32, withTimers WithTimers) http.Handler {
	c := commands{Gateway: g}
	for _, id := range commandTypes {
		c.messages = append(c.messages, g.schema.MessageWithID(id))
	}
	mux := http.NewServeMux()
	mux.Handle("/commands", methods{http.MethodGet: c.list})
	mux.Handle("/commands/{name}", methods{http.MethodPost: c.run})
	mux.Handle("/dead-letters", methods{http.MethodGet: g.listDeadLetters})
	mux.Handle("/dead-letters/{position}/retry", methods{http.MethodPost: g.orderForLetter((*client.Manager).Retry)})
	mux.Handle("/dead-letters/{position}/discard", methods{http.MethodPost: g.orderForLetter((*client.Manager).Discard)})
	mux.Handle("/timers", methods{http.MethodGet: timers{g, withTimers}.list})
	mux.Handle("/timers/{id}/cancel", methods{http.MethodPost: timers{g, withTimers}.cancel})
	mux.Handle("/", others)
	return mux
}

func (g *Gateway) listDeadLetters(w http.ResponseWriter, r *http.Request) error {
	if _, err := queryOf(r); err != nil {
		return err
	}
	if err := g.listings.take(); err != nil {
		return err
	}
	defer g.listings.give()
	out := newStream(w, r)
	return out.end(g.deadLetters.listNow(r.Context(), transport.Position{}, func(m transport.Message) bool {
		out.write("id", m.Position.String(), g.presentLetter(m))
		return out.err == nil
	}))
}

func (g *Gateway) presentLetter(m transport.Message) admin.DeadLetter {
	var letter transport.DeadLetter
	if err := letter.Decode(m.Payload); err != nil {
		return admin.DeadLetter{Position: m.Position.String(), Message: admin.Message{Payload: m.Payload, Undecodable: err.Error()}}
	}
	return admin.DeadLetter{
		Position: m.Position.String(), Time: letter.At, Source: letter.Source, Channel: letter.Channel, Cause: letter.Cause,
		Message: g.present(letter.Message),
	}
}

func (g *Gateway) orderForLetter(carryOut order) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		letter, err := parsePosition("the dead letter", r.PathValue("position"))
		if err != nil {
			return err
		}
		return g.manage(w, r, g.deadLetters, carryOut, letter)
	}
}
