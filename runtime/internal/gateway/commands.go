package gateway

import (
	"net/http"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/client"
)

// commands are the messages that have a //tandem:command method in this node's build.
type commands struct {
	*Gateway
	messages []*model.Struct
}

func (c commands) list(w http.ResponseWriter, _ *http.Request) error {
	listed := []admin.Command{}
	for _, m := range c.messages {
		listed = append(listed, admin.Command{Name: m.Name, Fields: describeFields(m)})
	}
	web.WriteJSON(w, http.StatusOK, listed)
	return nil
}

func (c commands) run(w http.ResponseWriter, r *http.Request) error {
	name, known := r.PathValue("name"), map[string]*model.Struct{}
	for _, m := range c.messages {
		known[m.Name] = m
	}
	message := messageCalled(name, known)
	if message == nil {
		return refuse(http.StatusNotFound, "the app has no command %.100q; %s", name, suggest(name, known))
	}
	return relay(proxy{gateway: c.Gateway, response: w, request: r}, c.deadLetters.manager, (*client.Manager).Command, message)
}
