package gateway

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/redial"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

// channel is one of the app's channels, and the gateway's clients of it.
type channel struct {
	name      client.Channel
	direction model.Direction
	open      bool // clients may send on it
	addresses string
	messages  map[string]*model.Struct // those not retired
	options   client.Options
	callers   map[secure.Scopes]*redial.Client[*client.Caller]
	manager   *redial.Client[*client.Manager]
}

func newChannel(schema *model.Schema, declared *model.Channel, addresses string, options client.Options) *channel {
	c := &channel{name: client.Channel{Model: declared.Model, Name: declared.Name}, addresses: addresses, options: options, messages: map[string]*model.Struct{}}
	c.direction = schema.DirectionOf(declared)
	c.open = declared.TakesClients()
	for _, name := range declared.Messages {
		if m := schema.Message(name); m != nil && !m.Retired {
			c.messages[name] = m
		}
	}
	c.callers = map[secure.Scopes]*redial.Client[*client.Caller]{}
	for _, scopes := range []secure.Scopes{secure.Read, secure.Write, secure.Read | secure.Write} {
		narrowed := options
		narrowed.Without = secure.All &^ scopes
		c.callers[scopes] = redial.New(func(ctx context.Context) (*client.Caller, error) {
			return client.Connect(ctx, addresses, c.name, narrowed)
		})
	}
	c.manager = redial.New(func(ctx context.Context) (*client.Manager, error) {
		return client.Manage(ctx, addresses, c.name, options)
	})
	return c
}

func (c *channel) close() {
	for _, caller := range c.callers {
		caller.Close()
	}
	c.manager.Close()
}

func (g *Gateway) channelOf(r *http.Request) (*channel, error) {
	name := r.PathValue("channel")
	if err := web.GrantOf(r).CheckChannel(name); err != nil {
		return nil, refuse(http.StatusForbidden, "%v", err)
	}
	if c := g.channels[name]; c != nil {
		return c, c.checkDirection(r)
	} else if name == transport.DeadLetters {
		return nil, refuse(http.StatusNotFound, "dead letters are at /dead-letters on the node's --admin address")
	}
	return nil, refuse(http.StatusNotFound, "model %s has no channel %.100q; %s", g.schema.Name, name, suggest(name, g.channels))
}

// checkDirection only gives the right status. The primary refuses the same things for itself.
func (c *channel) checkDirection(r *http.Request) error {
	switch sends := r.PathValue("message") != ""; {
	case sends && !c.open:
		return refuse(http.StatusForbidden, "the model lets no client send on channel %s", c.name.Name)
	case !sends && c.direction == model.In:
		return refuse(http.StatusForbidden, "channel %s only comes in to this app, so there is nothing to read", c.name.Name)
	}
	return nil
}

// callerFor returns a client with no more scopes than a request has. Only the
// primary can tell a query from a change, since it may run another build.
func (c *channel) callerFor(r *http.Request) (*redial.Client[*client.Caller], error) {
	if caller := c.callers[web.ScopesOf(r)&^secure.Admin]; caller != nil {
		return caller, nil
	}
	return nil, refuse(http.StatusForbidden, "this needs the scope write, or read for a query")
}

func (c *channel) messageOf(r *http.Request) (*model.Struct, error) {
	name := r.PathValue("message")
	if m := messageCalled(name, c.messages); m != nil {
		return m, nil
	}
	return nil, refuse(http.StatusNotFound, "channel %s has no message %.100q; %s", c.name.Name, name, suggest(name, c.messages))
}

// messageCalled finds a message by either of its names, or returns nil.
func messageCalled(name string, messages map[string]*model.Struct) *model.Struct {
	if m := messages[name]; m != nil {
		return m
	}
	for _, m := range messages {
		if m.Was == name {
			return m
		}
	}
	return nil
}

func suggest[V any](word string, choices map[string]V) string {
	return model.Suggest(word, slices.Sorted(maps.Keys(choices)))
}

// watch connects an onlooker, which the caller must close.
func (c *channel) watch(ctx context.Context, after transport.Position) (*client.Subscriber, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, errNoAnswer)
	defer cancel()
	options := c.options
	options.After, options.OneShard = after, true
	watcher, err := client.Watch(ctx, c.addresses, c.name, options)
	if err != nil {
		return nil, notConnected(err)
	}
	return watcher, nil
}

// listNow visits the messages after a position that are waiting now, until visit returns false.
func (c *channel) listNow(ctx context.Context, after transport.Position, visit func(transport.Message) bool) error {
	// A watcher learns where "now" is. Without that, a busy channel would have no end.
	watcher, err := c.watch(ctx, after)
	if err != nil {
		return err
	}
	last := watcher.Head()
	watcher.Close()
	for last.After(after) {
		var page []transport.Message
		err := use(ctx, c.manager, func(ctx context.Context, m *client.Manager) (err error) {
			page, err = m.List(ctx, after)
			return err
		})
		if err != nil || len(page) == 0 {
			return err
		}
		for _, m := range page {
			if after = m.Position; after.After(last) || !visit(m) {
				return nil
			}
		}
	}
	return nil
}
