package rest

import (
	"context"
	"errors"
	"hash/maphash"
	"net/http"
	"time"
)

const (
	// An answer may stall for this long, and take this long in all.
	maxStall    = 30 * time.Second
	maxTransfer = 30 * time.Minute
)

var errBusy = errors.New("too many requests like this one are under way")

// room holds as many as its capacity.
type room chan struct{}

func (r room) enter(ctx context.Context) (leave func(), err error) {
	select {
	case r <- struct{}{}:
		return func() { <-r }, nil
	case <-time.After(patience):
		return nil, errBusy
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// lane bounds the memory that one kind of request can take.
type lane struct {
	room     room
	maxBytes int
}

func newLane(atOnce int, maxBytes int) lane { return lane{make(room, atOnce), maxBytes} }

// locks make changes to one thing take turns, since each reads it before writing it.
type locks struct {
	seed    maphash.Seed
	stripes []room
}

func newLocks() locks {
	l := locks{maphash.MakeSeed(), make([]room, 256)}
	for i := range l.stripes {
		l.stripes[i] = make(room, 1)
	}
	return l
}

func (l locks) lock(ctx context.Context, noun, id string) (unlock func(), err error) {
	return l.stripes[maphash.Comparable(l.seed, [2]string{noun, id})%uint64(len(l.stripes))].enter(ctx)
}

// pacedWriter replaces the server's deadline, which is for a whole answer, with one that moves on as the answer is read.
type pacedWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	end     time.Time
}

func pace(w http.ResponseWriter) http.ResponseWriter {
	paced := pacedWriter{w, http.NewResponseController(w), time.Now().Add(maxTransfer)}
	_ = paced.control.SetWriteDeadline(paced.end) // if deadlines cannot be set, the server's own apply
	return paced
}

func (w pacedWriter) Write(data []byte) (int, error) {
	_ = w.control.SetWriteDeadline(time.Now().Add(min(maxStall, time.Until(w.end))))
	return w.ResponseWriter.Write(data)
}
