package host

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/runtime/internal/monitor"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/web"
)

const (
	adminTimeout     = 2 * time.Second
	siteOrderTimeout = 10 * time.Second // a node gives up sooner by itself
)

var errBusy = errors.New("the node does not answer: it is loading its state, or is stuck")

// ask has the node's goroutine call f, and waits for its answer. An error is errBusy, or else the node's refusal.
func ask[T any](ctx context.Context, h *Host, timeout time.Duration, f func(n *node.Node, answer func(T, error))) (none T, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	type answer struct {
		value   T
		refusal error
	}
	answers := make(chan answer, 1)
	select {
	case h.calls <- func(n *node.Node) {
		if ctx.Err() == nil { // an order that has been reported as failed is not carried out later
			f(n, func(value T, refusal error) { answers <- answer{value, refusal} })
		}
	}:
		h.network.wake()
	case <-ctx.Done():
	}
	a, err := pace.Receive(ctx, answers)
	if err != nil {
		return none, errBusy
	}
	return a.value, a.refusal
}

// query is ask for a function that answers at once.
func query[T any](ctx context.Context, h *Host, f func(*node.Node) (T, error)) (T, error) {
	return ask(ctx, h, adminTimeout, func(n *node.Node, answer func(T, error)) { answer(f(n)) })
}

// Admin returns the handler of the endpoint that package admin describes. It is called once.
func (h *Host) Admin() http.Handler {
	mux := http.NewServeMux()
	monitor.Serve(mux, h, &h.disk)
	mux.HandleFunc("POST /switchover", h.order(adminTimeout, (*node.Node).Switchover))
	mux.HandleFunc("POST /snapshot", h.order(adminTimeout, func(n *node.Node, done func(error)) { done(n.RequestSnapshot()) }))
	mux.HandleFunc("POST /scrub", h.order(adminTimeout, func(n *node.Node, done func(error)) {
		n.RequestScrub()
		done(nil)
	}))
	mux.HandleFunc("POST /site/switch", h.order(siteOrderTimeout, (*node.Node).SwitchSite))
	mux.HandleFunc("POST /site/promote", h.promoteSite)
	mux.Handle("GET /state", searches{h, make(chan struct{}, 1)})
	h.serveBackups(mux)
	return mux
}

// Call implements monitor.Host.
func (h *Host) Call(ctx context.Context, f func(*node.Node)) error {
	_, err := query(ctx, h, func(n *node.Node) (any, error) {
		f(n)
		return nil, nil
	})
	return err
}

// HasNode implements monitor.Host.
func (h *Host) HasNode() bool { return h.hasNode.Load() }

func (h *Host) order(timeout time.Duration, carryOut func(n *node.Node, done func(error))) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, err := ask(r.Context(), h, timeout, func(n *node.Node, answer func(any, error)) {
			carryOut(n, func(refusal error) { answer(nil, refusal) })
		})
		if obeyed(w, r, err) {
			w.WriteHeader(http.StatusNoContent)
		}
	}
}

func (h *Host) promoteSite(w http.ResponseWriter, r *http.Request) {
	promotion, err := ask(r.Context(), h, siteOrderTimeout, (*node.Node).PromoteSite)
	if obeyed(w, r, err) {
		web.WriteJSON(w, http.StatusOK, promotion)
	}
}

// obeyed answers an order that has failed, and reports whether it succeeded.
func obeyed(w http.ResponseWriter, r *http.Request, err error) bool {
	switch {
	case err == nil:
	case errors.Is(err, errBusy), r.Context().Err() != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		http.Error(w, err.Error(), http.StatusConflict)
	}
	return err == nil
}
