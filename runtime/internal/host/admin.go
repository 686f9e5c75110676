package host

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/monitor"
	"github.com/tandem-platform/tandem/runtime/internal/node"
)

const (
	adminTimeout     = 2 * time.Second
	siteOrderTimeout = 10 * time.Second // a node gives up sooner by itself
)

var errBusy = errors.New("the node does not answer: it is loading its state, or is stuck")

// ask has the node's goroutine call f, and waits for its answer.
func ask[T any](ctx context.Context, h *Host, timeout time.Duration, f func(n *node.Node, answer func(T))) (none T, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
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
	monitor.Serve(mux, monitored{h}, &h.disk)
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

// monitored is a Host as package monitor needs it.
type monitored struct{ host *Host }

func (m monitored) Call(ctx context.Context, f func(*node.Node)) error {
	_, err := ask(ctx, m.host, adminTimeout, func(n *node.Node, answer func(struct{})) {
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

func (h *Host) order(timeout time.Duration, carryOut func(n *node.Node, done func(error))) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if refusal, err := ask(r.Context(), h, timeout, carryOut); obeyed(w, refusal, err) {
			w.WriteHeader(http.StatusNoContent)
		}
	}
}

func (h *Host) promoteSite(w http.ResponseWriter, r *http.Request) {
	type outcome struct {
		promotion admin.Promotion
		refusal   error
	}
	o, err := ask(r.Context(), h, siteOrderTimeout, func(n *node.Node, answer func(outcome)) {
		n.PromoteSite(func(promotion admin.Promotion, refusal error) { answer(outcome{promotion, refusal}) })
	})
	if obeyed(w, o.refusal, err) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(o.promotion)
	}
}

// obeyed answers an order that has failed, and reports whether it succeeded.
func obeyed(w http.ResponseWriter, refusal, unheard error) bool {
	if unheard != nil {
		http.Error(w, unheard.Error(), http.StatusServiceUnavailable)
	} else if refusal != nil {
		http.Error(w, refusal.Error(), http.StatusConflict)
	}
	return unheard == nil && refusal == nil
}
