package frontend

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/secure"
)

// API is the routes of the HTTP port, whose errors are JSON.
type API struct {
	Term
	mux http.ServeMux
}

// Handler answers a request, unless it returns an error.
type Handler func(http.ResponseWriter, *http.Request) error

// Refusal is an error with its own status.
type Refusal struct {
	Status int
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Refuse returns a *Refusal.
func Refuse(status int, format string, values ...any) error {
	return &Refusal{status, fmt.Sprintf(format, values...)}
}

// Handle adds a route, for the clients that have some scopes.
func (a *API) Handle(pattern string, scopes secure.Scopes, handle Handler) {
	a.mux.Handle(pattern, web.Require(a.Security, scopes, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if err := handle(w, r); err != nil {
			a.fail(w, err)
		}
	})))
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.mux.ServeHTTP(w, r) }

// QueueOf returns the one that a route's {queue} names.
func (a *API) QueueOf(r *http.Request) (*queue.Queue, error) {
	if err := queue.CheckName(r.PathValue("queue")); err != nil {
		return nil, err
	}
	return a.Store.Get(r.PathValue("queue"))
}

// OnQueue returns a handler that is given the route's queue.
func (a *API) OnQueue(handle func(http.ResponseWriter, *http.Request, *queue.Queue) error) Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		q, err := a.QueueOf(r)
		if err != nil {
			return err
		}
		return handle(w, r, q)
	}
}

// Answer ends a handler. It replies with a value as JSON, unless there is an error.
func Answer(w http.ResponseWriter, value any, err error) error {
	if err == nil {
		web.WriteJSON(w, http.StatusOK, value)
	}
	return err
}

func (a *API) fail(w http.ResponseWriter, err error) {
	Extend(w, 0)
	switch status := statusOf(err); status {
	case http.StatusInternalServerError:
		a.Log.Error("cannot answer a request", "error", err)
		web.TurnAway(w, status, err)
	case http.StatusServiceUnavailable, http.StatusRequestTimeout, http.StatusRequestEntityTooLarge:
		web.TurnAway(w, status, err)
	default:
		web.WriteJSON(w, status, map[string]string{"error": err.Error()})
	}
}

func statusOf(err error) int {
	switch refusal, isRefusal := errors.AsType[*Refusal](err); {
	case isRefusal:
		return refusal.Status
	case errors.Is(err, queue.ErrInvalid), errors.Is(err, ErrCutShort):
		return http.StatusBadRequest
	case errors.Is(err, queue.ErrNoQueue):
		return http.StatusNotFound
	case errors.Is(err, ErrTooSlow):
		return http.StatusRequestTimeout
	case errors.Is(err, queue.ErrOutOfTurn):
		return http.StatusConflict
	case errors.Is(err, queue.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case IsPassing(err):
		return http.StatusServiceUnavailable
	case errors.Is(err, queue.ErrLimit):
		return http.StatusInsufficientStorage
	}
	return http.StatusInternalServerError
}

// IsPassing reports whether the same request may soon succeed, on this node or its peer.
func IsPassing(err error) bool {
	return errors.Is(err, app.ErrTermOver) || errors.Is(err, context.Canceled) || errors.Is(err, ErrBusy)
}
