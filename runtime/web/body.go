package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/internal/upload"
)

// Body is the whole body of a request.
type Body struct {
	// Bytes is valid until Release.
	Bytes []byte

	buffer *upload.Buffer
}

// Release gives the body's memory back. It must be called once for each body that [ReadBody] returns.
func (b Body) Release() { b.buffer.Release() }

// BodyError says why a body was not read.
type BodyError struct {
	// Status is the HTTP status to answer with: 400 if the body was cut short, 408 if it came too
	// slowly, 413 if it is too large, or 503 if there was no memory for it in time.
	Status int
	Reason string
}

func (e *BodyError) Error() string { return e.Reason }

// ReadBody reads the body of a request, up to a limit in bytes. Any error is a [*BodyError].
//
// Use it in place of io.ReadAll, and before taking anything else that is scarce. All the bodies that a
// process is reading or holding share one bound on memory, and slow senders cannot keep out small or
// prompt ones. See docs/security.md.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int) (Body, error) {
	if r.ContentLength > int64(limit) {
		return Body{}, describeBodyError(upload.ErrTooLarge, limit)
	}
	conn, direct := w.(upload.Conn)
	if !direct {
		conn = http.NewResponseController(w)
	}
	slot := slotOf(r)
	from := io.Reader(r.Body)
	if r.ContentLength < 0 || r.ContentLength > upload.SmallBytes {
		extendWriteDeadline(w, upload.MaxWait) // for "100 Continue"
		defer extendWriteDeadline(w, 0)
		from = slot.Watch(from)
	}
	slot.Idle()
	defer slot.Busy()
	buffer, err := upload.Read(r.Context(), conn, from, int(r.ContentLength), limit)
	if err != nil {
		return Body{}, describeBodyError(err, limit)
	}
	return Body{Bytes: buffer.Bytes[:len(buffer.Bytes):len(buffer.Bytes)], buffer: buffer}, nil
}

func extendWriteDeadline(w http.ResponseWriter, wait time.Duration) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(wait + timeout)) // without it, the server's own applies
}

func describeBodyError(err error, limit int) error {
	switch {
	case errors.Is(err, upload.ErrTooLarge):
		return &BodyError{http.StatusRequestEntityTooLarge, "the body is over the limit of " + describeSize(limit)}
	case errors.Is(err, upload.ErrTooSlow):
		return &BodyError{http.StatusRequestTimeout, err.Error()}
	case errors.Is(err, upload.ErrBusy):
		return &BodyError{http.StatusServiceUnavailable, err.Error()}
	}
	return &BodyError{http.StatusBadRequest, err.Error()}
}

func describeSize(bytes int) string {
	switch {
	case bytes == 0, bytes%(1<<10) != 0:
		return fmt.Sprint(bytes, " bytes")
	case bytes%(1<<20) != 0:
		return fmt.Sprint(bytes>>10, " KiB")
	}
	return fmt.Sprint(bytes>>20, " MiB")
}
