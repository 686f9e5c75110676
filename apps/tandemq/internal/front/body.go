package front

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

const (
	// A body of up to this size needs nothing from the budget.
	smallBytes = 16 << 10
	// Patience is how long a client has to send a piece, or to read a reply.
	Patience = 10 * time.Second
	// PieceBytes is the size of one.
	PieceBytes = 64 << 10
)

// The errors of a body that does not arrive.
var (
	ErrCutShort = errors.New("the request was cut short")
	ErrTooSlow  = errors.New("the request was sent too slowly")
)

// Body is a request's, whole.
type Body struct {
	Bytes []byte

	budget  *Budget
	charged int
}

var smallBodies, largeBodies = sync.Pool{New: newBody}, sync.Pool{New: newBody}

func newBody() any { return new(Body) }

// ReadBody reads up to a limit, beyond which it returns a queue.ErrTooLarge. The caller must release what it gets.
func (b *Budget) ReadBody(w http.ResponseWriter, r *http.Request, limit int) (*Body, error) {
	if r.ContentLength > int64(limit) {
		return nil, tooLarge(limit)
	}
	most := int(r.ContentLength)
	if most < 0 {
		most = limit + 1
	}
	body, _ := smallBodies.Get().(*Body)
	ended, err := body.read(r.Body, min(most, smallBytes))
	if err == nil && !ended && most > smallBytes {
		body, err = b.readLarge(w, r, body, most)
	}
	if err == nil && len(body.Bytes) > limit {
		err = tooLarge(limit)
	}
	if err != nil {
		body.Release()
		return nil, err
	}
	return body, nil
}

func (b *Budget) readLarge(w http.ResponseWriter, r *http.Request, start *Body, most int) (_ *Body, err error) {
	Extend(w, Patience)
	ctx, cancel := context.WithTimeout(r.Context(), Patience)
	defer cancel()
	if err := b.Take(ctx, most); err != nil {
		return start, err
	}
	body, _ := largeBodies.Get().(*Body)
	body.Bytes, body.budget, body.charged = append(slices.Grow(body.Bytes, int(max(r.ContentLength, 0))), start.Bytes...), b, most
	start.Release()
	for ended := false; err == nil && !ended && len(body.Bytes) < most; {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(Patience)) // without it, the server's own applies
		ended, err = body.read(r.Body, min(most-len(body.Bytes), PieceBytes))
	}
	Extend(w, 0)
	return body, err
}

// read appends so many bytes, unless the body ends first.
func (b *Body) read(from io.Reader, count int) (ended bool, err error) {
	b.Bytes = slices.Grow(b.Bytes, count)
	for end := len(b.Bytes) + count; len(b.Bytes) < end; {
		n, err := from.Read(b.Bytes[len(b.Bytes):end])
		switch b.Bytes = b.Bytes[:len(b.Bytes)+n]; {
		case errors.Is(err, io.EOF):
			return true, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return false, ErrTooSlow
		case err != nil:
			return false, ErrCutShort
		}
	}
	return false, nil
}

// Release ends the use of its bytes.
func (b *Body) Release() {
	pool := &smallBodies
	if b.charged > 0 {
		pool = &largeBodies
		b.budget.Give(b.charged)
	}
	*b = Body{Bytes: b.Bytes[:0]}
	pool.Put(b)
}

func tooLarge(limit int) error {
	return fmt.Errorf("%w: this request may have %d bytes", queue.ErrTooLarge, limit)
}

// Extend gives a response time to wait, and then Patience to be read.
func Extend(w http.ResponseWriter, wait time.Duration) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(wait + Patience)) // without it, the server's own applies
}
