package host

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/monitor"
	"github.com/tandem-platform/tandem/runtime/internal/node"
)

const adminTimeout = 2 * time.Second

var errBusy = errors.New("the node does not answer: it is loading its state, or is stuck")

// ask has the node's goroutine call f, and waits for its answer.
func ask[T any](ctx context.Context, h *Host, f func(n *node.Node, answer func(T))) (none T, err error) {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	answers := make(chan T, 1)
	select {
	case h.calls <- func(n *node.Node) {
		if ctx.Err() == nil { // an order that has been reported as failed is not carried out later
			f(n, func(answer T) { answers <- answer })
		}
	}:
		h.network.wake()
	case <-ctx.Done():
	}
	select {
	case answer := <-answers:
		return answer, nil
	case <-ctx.Done():
		return none, errBusy
	}
}

// Admin returns the handler of the endpoint that package admin describes. It is called once.
func (h *Host) Admin() http.Handler {
	mux := http.NewServeMux()
	monitor.Serve(mux, monitored{h})
	mux.HandleFunc("POST /switchover", h.order((*node.Node).Switchover))
	mux.HandleFunc("POST /snapshot", h.order(func(n *node.Node, done func(error)) { done(n.RequestSnapshot()) }))
	return mux
}

// monitored is a Host as package monitor needs it.
type monitored struct{ host *Host }

func (m monitored) Call(ctx context.Context, f func(*node.Node)) error {
	_, err := ask(ctx, m.host, func(n *node.Node, answer func(struct{})) {
		f(n)
		answer(struct{}{})
	})
	return err
}

func (m monitored) Offer(f func(*node.Node)) {
	select {
	case m.host.calls <- f:
	default:
	}
}

func (h *Host) order(carryOut func(n *node.Node, done func(error))) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch refusal, err := ask(r.Context(), h, carryOut); {
		case err != nil:
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		case refusal != nil:
			http.Error(w, refusal.Error(), http.StatusConflict)
		default:
			w.WriteHeader(http.StatusNoContent)
		}
	}
}
