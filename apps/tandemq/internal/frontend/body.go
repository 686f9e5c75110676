package frontend

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/runtime/web"
)

const (
	// ReadTimeout is how long a client has to read a piece of a reply.
	ReadTimeout = 10 * time.Second
	// PieceBytes is the size of one.
	PieceBytes = 64 << 10
)

// The errors of a body that does not arrive.
var (
	ErrCutShort = errors.New("the request was cut short")
	ErrTooSlow  = errors.New("the request was sent too slowly")
	ErrBusy     = errors.New("too many large messages are being sent at once")
)

// ReadBody reads up to a limit, beyond which it returns a queue.ErrTooLarge. The caller must release what it gets.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int) (web.Body, error) {
	body, err := web.ReadBody(w, r, limit)
	unread, failed := errors.AsType[*web.BodyError](err)
	if !failed {
		return body, err
	}
	switch unread.Status {
	case http.StatusRequestEntityTooLarge:
		return body, fmt.Errorf("%w: this request may have %d bytes", queue.ErrTooLarge, limit)
	case http.StatusRequestTimeout:
		return body, ErrTooSlow
	case http.StatusServiceUnavailable:
		return body, ErrBusy
	}
	return body, ErrCutShort
}

// Extend gives a response time to wait, and then ReadTimeout to be read.
func Extend(w http.ResponseWriter, wait time.Duration) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(wait + ReadTimeout)) // without it, the server's own applies
}
