package gateway

import (
	"context"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/redial"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/client"
)

// use runs ask within answerTimeout. If it could not, the error is a *problem.
func use[C redial.Closer](ctx context.Context, shared *redial.Client[C], ask func(context.Context, C) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, errNoAnswer)
	defer cancel()
	return connectAnd(ctx, shared, ask)
}

func connectAnd[C redial.Closer](ctx context.Context, shared *redial.Client[C], ask func(context.Context, C) error) error {
	c, err := shared.Get(ctx)
	if err != nil {
		return notConnected(err)
	}
	err = ask(ctx, c)
	shared.Note(c, err)
	return err
}

// proxy makes calls on behalf of one HTTP request.
type proxy struct {
	gateway  *Gateway
	response http.ResponseWriter
	request  *http.Request
	onWait   func() // called if the app defers its reply; may be nil
}

// useFor is use for a call that runs a handler. Once the app has deferred its reply, the call
// has no timeout but the client's own, and ends early only if this node stops.
func useFor[C redial.Closer](p proxy, shared *redial.Client[C], ask func(context.Context, C) error) error {
	ctx, cancel := context.WithCancelCause(p.request.Context())
	defer cancel(nil)
	timeout := time.AfterFunc(answerTimeout, func() { cancel(errNoAnswer) })
	defer timeout.Stop()
	var stopWatching func() bool
	options := client.CallOptions{Caller: web.GrantOf(p.request).Name, TraceParent: p.request.Header.Get("Traceparent"), OnDeferred: func() {
		timeout.Stop()
		stopWatching = context.AfterFunc(p.gateway.life, func() { cancel(errStopping) })
		if p.onWait != nil {
			p.onWait()
		}
	}}
	err := connectAnd(client.WithCallOptions(ctx, options), shared, ask)
	if stopWatching != nil {
		stopWatching()
		_ = pacedWriter{p.response}.extendDeadline() // if that fails, so does the write
	}
	return err
}
