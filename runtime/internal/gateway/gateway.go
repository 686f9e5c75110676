// Package gateway offers an app's channels as JSON over HTTP: see docs/http.md.
//
// It is an ordinary client of the pair, though it runs in a node's process. So
// it works on the backup too, follows a failover, and promises what any client does.
package gateway

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/model/openapi"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	// answerTimeout is how long a request waits for a primary and its answer.
	answerTimeout = 5 * time.Second

	maxRequests  = 1024 // under way at once, other than streams
	maxStreams   = 256
	maxListings  = 16                            // of dead letters, apart from streams so that those cannot shut an operator out
	maxBodyBytes = 2 * transport.MaxMessageBytes // base64 and names take more room than MessagePack
)

// The node logs its own troubles, and each request is told of its own.
var quiet = slog.New(slog.DiscardHandler)

// Gateway serves one app. It connects to a channel when that is first asked for.
type Gateway struct {
	schema      *model.Schema // as JSON callers see it
	queries     []uint32      // the types of message that this build only reads for
	openAPI     func() []byte
	codec       *jsonform.Codec
	channels    map[string]*channel // those not retired
	deadLetters *channel
	life        context.Context // ends when the node begins to stop
	stop        context.CancelFunc

	requests, batches, streams, listings quota
	lentKeys                             lentKeys
}

// New returns a gateway to the app whose nodes are at addresses, which are separated by commas.
func New(declared *model.Schema, queries []uint32, addresses string, credentials secure.Credentials, pin client.Pin) *Gateway {
	openAPI := sync.OnceValue(func() []byte { return openapi.Document(declared, queries) })
	schema := declared.Outward()
	options := client.Options{Logger: quiet, Credentials: credentials, Pin: pin}
	g := &Gateway{
		schema: schema, queries: queries, openAPI: openAPI, codec: jsonform.New(schema), channels: map[string]*channel{},
		deadLetters: newChannel(schema, &model.Channel{Decl: model.Decl{Name: transport.DeadLetters}}, addresses, options),
		requests:    quota{limit: maxRequests, of: "requests under way"},
		batches:     quota{limit: maxBatches, of: "batches under way"},
		streams:     quota{limit: maxStreams, of: "streams"},
		listings:    quota{limit: maxListings, of: "listings of dead letters"},
	}
	g.life, g.stop = context.WithCancel(context.Background())
	for _, c := range schema.Channels {
		if !c.Retired {
			g.channels[c.Name] = newChannel(schema, c, addresses, options)
		}
	}
	return g
}

// Serve serves the app's channels until ctx ends, as web.Serve does. It calls onCall for each request that is for a handler.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener, security *secure.Server, onCall func()) error {
	defer context.AfterFunc(ctx, g.stop)()
	mux := http.NewServeMux()
	mux.Handle("/model", methods{http.MethodGet: g.describe})
	mux.Handle("/channels/{channel}", methods{http.MethodGet: needing(secure.Read, endingWith(ctx, g.read)), http.MethodPost: needing(secure.Write, g.ack)})
	noting := func(next handler) handler {
		return func(w http.ResponseWriter, r *http.Request) error {
			onCall()
			return next(w, r)
		}
	}
	mux.Handle("/channels/{channel}/{message}", methods{http.MethodPost: noting(g.call), http.MethodGet: needing(secure.Read, noting(g.get))})
	mux.Handle("/openapi.json", methods{http.MethodGet: g.describeAPI})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		refuse(http.StatusNotFound, "there is nothing at %.100q; try GET /model, POST /channels/CHANNEL/MESSAGE or GET /channels/CHANNEL", r.URL.Path).write(w)
	})
	return web.Serve(ctx, listener, web.Authenticate(security, mux))
}

func needing(scope secure.Scopes, next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := web.GrantOf(r).Check(scope); err != nil {
			return refuse(http.StatusForbidden, "%v", err)
		}
		return next(w, r)
	}
}

// endingWith ends a handler's requests when ctx ends, so that a stop need not wait for them.
func endingWith(ctx context.Context, next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		request, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		defer context.AfterFunc(ctx, func() { cancel(errStopping) })()
		return next(w, r.WithContext(request))
	}
}

// Close disconnects from the app.
func (g *Gateway) Close() {
	g.stop()
	g.deadLetters.close()
	for _, c := range g.channels {
		c.close()
	}
}

// order is one of the methods of a Manager that return nothing.
type order func(*client.Manager, context.Context, transport.Position) error

func (g *Gateway) manage(w http.ResponseWriter, r *http.Request, c *channel, carryOut order, at transport.Position) error {
	if err := g.requests.take(); err != nil {
		return err
	}
	defer g.requests.give()
	err := useFor(proxy{gateway: g, response: w, request: r}, c.manager, func(ctx context.Context, m *client.Manager) error {
		return carryOut(m, ctx, at)
	})
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
