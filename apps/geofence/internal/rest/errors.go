package rest

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/client"
)

var errNoPrimary = fmt.Errorf("no primary answered within %v", patience)

func refuse(status int, format string, args ...any) error {
	return &api.Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// invalid marks an error, if there is one, as the request's fault.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	return refuse(http.StatusBadRequest, "%v", err)
}

func invalidField(name string, err error) error {
	if err == nil {
		return nil
	}
	return refuse(http.StatusBadRequest, "%s: %v", name, err)
}

func missing(noun, id string) error {
	return refuse(http.StatusNotFound, "there is no %s %.200q", noun, id)
}

func unavailable(outcome api.Outcome, format string, args ...any) error {
	return &api.Error{Status: http.StatusServiceUnavailable, Message: fmt.Sprintf(format, args...), Outcome: outcome}
}

// inDoubt is for the error from a call that would change something.
func inDoubt(err error) error {
	if _, refused := errors.AsType[*client.Failure](err); refused || err == nil || errors.Is(err, client.ErrBusy) || errors.Is(err, client.ErrForbidden) {
		return err
	}
	return unavailable(api.Unknown, "%v; the change may or may not have been made", err)
}

func writeError(w http.ResponseWriter, err error) {
	answer := answerFor(err)
	if answer.Status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	web.WriteJSON(w, answer.Status, answer)
}

func answerFor(err error) *api.Error {
	if answer, ok := errors.AsType[*api.Error](err); ok {
		return answer
	} else if _, ok := errors.AsType[*client.Failure](err); ok {
		return &api.Error{Status: http.StatusUnprocessableEntity, Message: err.Error()}
	} else if unread, ok := errors.AsType[*web.BodyError](err); ok && unread.Status != http.StatusServiceUnavailable {
		return &api.Error{Status: unread.Status, Message: unread.Reason}
	}
	return &api.Error{Status: http.StatusServiceUnavailable, Message: err.Error() + "; nothing was changed", Outcome: api.Unchanged}
}

func unreadable(err error) error {
	return unavailable(api.Saved, "the change is saved, but could not be read back: %v", err)
}
