package rest

import (
	"context"
	"errors"
	"hash/maphash"
	"io"
	"net/http"
	"time"
)

const (
	// A body or an answer may stall for this long, and take this long in all.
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
	maxBytes int64
}

func newLane(atOnce int, maxBytes int64) lane { return lane{make(room, atOnce), maxBytes} }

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

// pace bounds a request's body, and replaces the server's deadlines, which are
// for a whole request, with ones that move on as it makes progress.
func pace(w http.ResponseWriter, r *http.Request, maxBytes int64) (http.ResponseWriter, *http.Request) {
	p := pacer{http.NewResponseController(w), time.Now().Add(maxTransfer)}
	_ = p.control.SetWriteDeadline(p.end) // if deadlines cannot be set, the server's own apply
	r = new(*r)                           // the server looks at its own body afterwards
	r.Body = pacedBody{http.MaxBytesReader(w, r.Body, maxBytes), p}
	return pacedWriter{w, p}, r
}

type pacer struct {
	control *http.ResponseController
	end     time.Time
}

func (p pacer) deadline() time.Time { return time.Now().Add(min(maxStall, time.Until(p.end))) }

type pacedBody struct {
	io.ReadCloser
	pacer
}

func (b pacedBody) Read(into []byte) (int, error) {
	_ = b.control.SetReadDeadline(b.deadline())
	n, err := b.ReadCloser.Read(into)
	if errors.Is(err, io.EOF) {
		_ = b.control.SetReadDeadline(time.Time{}) // or its passing would end the request's context
	}
	return n, err
}

type pacedWriter struct {
	http.ResponseWriter
	pacer
}

func (w pacedWriter) Write(data []byte) (int, error) {
	_ = w.control.SetWriteDeadline(w.deadline())
	return w.ResponseWriter.Write(data)
}
