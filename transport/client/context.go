package client

import (
	"context"

	"github.com/tandem-platform/tandem/internal/frame"
)

// CallOptions go with the calls that are made under a context.
type CallOptions struct {
	// TraceParent is a W3C traceparent, which reaches the handler, its effects and their log lines.
	// One that is not valid is ignored, as that standard asks.
	TraceParent string
	// OnDeferred is called, on the caller's goroutine, if the handler has taken effect and has deferred its reply.
	OnDeferred func()
	// Caller is the name that the handler is given. An app takes it only from a client that has the
	// certificate of one of its own nodes, as its HTTP port and its extensions do.
	Caller string
}

type callOptionsKey struct{}

// WithCallOptions returns a context that gives options to the calls that are made under it.
func WithCallOptions(ctx context.Context, options CallOptions) context.Context {
	if frame.TraceID(options.TraceParent) == "" {
		options.TraceParent = ""
	}
	return context.WithValue(ctx, callOptionsKey{}, options)
}

func callOptionsOf(ctx context.Context) CallOptions {
	options, _ := ctx.Value(callOptionsKey{}).(CallOptions)
	return options
}
