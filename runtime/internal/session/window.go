package session

import (
	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/request"
)

// window is the requests that have been read from a session, to be prefetched for together.
type window struct {
	requests []frame.Request
	frames   []block.Block
}

func (w *window) add(q frame.Request, b block.Block) {
	w.requests = append(w.requests, q)
	w.frames = append(w.frames, b)
}

// empty gives the session back the requests after those that have been taken.
func (w *window) empty(s *session, taken int) {
	for _, b := range w.frames[taken:] {
		s.PutBack(b)
	}
	clear(w.requests)
	clear(w.frames)
	w.requests = w.requests[:0]
	w.frames = w.frames[:0]
}

// readWindow reads a session's next request, and if that is a call, the calls that have come with it. It reports false if there is none.
func (v *Service) readWindow(s *session) bool {
	q, b := v.readRequest(s)
	if b == nil {
		return false
	}
	v.window.add(q, b)
	isCall := func(q *frame.Request) bool { return q.Verb == frame.Deliver && s.authorizeRequest(q) == nil }
	for more := isCall(&q); more && len(v.window.frames) < request.WindowSize; {
		b = s.NextBuffered()
		if b == nil {
			break
		}
		q, err := frame.ParseRequest(b)
		more = err == nil && isCall(&q)
		if more {
			v.window.add(q, b)
		} else {
			s.PutBack(b)
		}
	}
	return true
}

// readRequest returns a session's next request and its frame, or a nil frame.
func (v *Service) readRequest(s *session) (q frame.Request, b block.Block) {
	b = v.read(s)
	if b == nil {
		return q, nil
	}
	q, err := frame.ParseRequest(b)
	if err == nil && q.Verb.Delivers() != (s.hello.Mode == frame.Call) {
		err = frame.Unexpected(b)
	}
	if err != nil {
		s.fail(err, v.engine)
		return q, nil
	}
	return q, b
}
