package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

var (
	errNoAnswer = fmt.Errorf("no primary has answered in %v", answerTimeout)
	errStopping = errors.New("this node is stopping")
)

// problem is the answer to a request that has failed.
type problem struct {
	status         int
	Message        string `json:"error"`
	OutcomeUnknown bool   `json:"outcome_unknown,omitempty"`
	TookEffect     bool   `json:"took_effect,omitempty"`

	// For one of the model's errors.
	Type   string          `json:"type,omitempty"`
	Fields json.RawMessage `json:"fields,omitempty"`
}

func refuse(status int, format string, args ...any) *problem {
	return &problem{status: status, Message: fmt.Sprintf(format, args...)}
}

func (p *problem) Error() string { return p.Message }

func (p *problem) write(w http.ResponseWriter) {
	if p.Type == "" && (p.status == http.StatusTooManyRequests || p.status == http.StatusServiceUnavailable) {
		w.Header().Set("Retry-After", "1")
	}
	web.WriteJSON(w, p.status, p)
}

// notConnected is the problem of a request that never reached the app.
func notConnected(err error) *problem {
	if frame.IsFinal(err) {
		return refuse(http.StatusConflict, "%v", err)
	}
	return refuse(http.StatusServiceUnavailable, "nothing was done: %s", strings.ReplaceAll(err.Error(), "\n", "; "))
}

// problemOf says what an error means for a request. Unless it is known to have
// stopped the request, it leaves the outcome in doubt.
func problemOf(r *http.Request, err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	var failure *client.Failure
	switch {
	case errors.As(err, &failure):
		return refuse(statusOf(failure), "%v", err)
	case errors.Is(err, client.ErrUnanswered):
		p := refuse(http.StatusGatewayTimeout, "%v", err)
		p.TookEffect = true
		return p
	case errors.Is(err, client.ErrKeyReused):
		return refuse(http.StatusConflict, "%v", err)
	case errors.Is(err, client.ErrForbidden):
		return refuse(http.StatusForbidden, "%v", err)
	case errors.Is(err, client.ErrBusy):
		return refuse(http.StatusTooManyRequests, "%v", err)
	case errors.Is(err, transport.ErrTooLarge):
		return refuse(http.StatusRequestEntityTooLarge, "%v", err)
	case r.Method == http.MethodGet:
		return refuse(http.StatusServiceUnavailable, "%v", err)
	}
	p := refuse(http.StatusServiceUnavailable, "the request may or may not take effect: %v", err)
	p.OutcomeUnknown = true
	return p
}

func statusOf(failure *client.Failure) int {
	switch {
	case failure.Invalid:
		return http.StatusBadRequest
	case failure.Panicked:
		return http.StatusInternalServerError
	}
	return http.StatusUnprocessableEntity
}

// handler returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

// methods serves one path. Unlike http.ServeMux, it refuses in JSON.
type methods map[string]handler

func (m methods) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if serve := m[r.Method]; serve == nil {
		allowed := slices.Sorted(maps.Keys(m))
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		refuse(http.StatusMethodNotAllowed, "use %s here, not %.20s", strings.Join(allowed, " or "), r.Method).write(w)
	} else if err := serve(w, r); err != nil {
		problemOf(r, err).write(w)
	}
}
