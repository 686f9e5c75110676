package host

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/node"
)

const adminTimeout = 2 * time.Second

var errBusy = errors.New("the node does not answer: it is loading its state, or has failed and is starting again")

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

// Admin returns the handler of the endpoint that package admin describes.
func (h *Host) Admin() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /status", func(w http.ResponseWriter, r *http.Request) {
		status, err := ask(r.Context(), h, func(n *node.Node, answer func(admin.Status)) { answer(n.Status()) })
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(status)
	})
	mux.HandleFunc("POST /switchover", h.order((*node.Node).Switchover))
	mux.HandleFunc("POST /snapshot", h.order(func(n *node.Node, done func(error)) { done(n.RequestSnapshot()) }))
	return mux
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
