package gateway

import (
	"bufio"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	// A reader that does not take streamBufferBytes in stallTimeout is dropped.
	streamBufferBytes = 32 << 10
	stallTimeout      = 10 * time.Second

	eventStream = "text/event-stream"
	jsonLines   = "application/x-ndjson"
)

// stream is a response of any length: JSON lines, or server-sent events.
type stream struct {
	response http.ResponseWriter
	request  *http.Request
	events   bool
	buffer   *bufio.Writer
	encoder  *json.Encoder
	begun    bool
	err      error // the first from writing
}

func newStream(w http.ResponseWriter, r *http.Request) *stream {
	s := &stream{response: w, request: r, buffer: bufio.NewWriterSize(pacedWriter{w}, streamBufferBytes)}
	s.events = slices.ContainsFunc(r.Header.Values("Accept"), func(accept string) bool { return strings.Contains(accept, eventStream) })
	s.encoder = json.NewEncoder(s.buffer)
	s.encoder.SetEscapeHTML(false)
	return s
}

// begin commits to a status of 200.
func (s *stream) begin() {
	if s.begun {
		return
	}
	s.begun = true
	header := s.response.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Content-Type", jsonLines)
	if s.events {
		header.Set("Content-Type", eventStream)
	}
}

// write writes a value. field is one that a server-sent event has besides its data.
func (s *stream) write(field, value string, data any) {
	s.begin()
	s.writeForEvents(field + ": " + value + "\ndata: ")
	if s.err == nil {
		s.err = s.encoder.Encode(data)
	}
	s.writeForEvents("\n")
}

// writeLine writes a line of JSON, with its end.
func (s *stream) writeLine(line []byte) {
	s.begin()
	if s.err == nil {
		_, s.err = s.buffer.Write(line)
	}
}

// heartbeat shows a reader of events that the stream is alive. JSON lines have no way to.
func (s *stream) heartbeat() { s.writeForEvents(":\n\n") }

func (s *stream) writeForEvents(text string) {
	if s.events && s.err == nil {
		_, s.err = s.buffer.WriteString(text)
	}
}

func (s *stream) flush() {
	s.begin()
	if s.err == nil {
		s.err = s.buffer.Flush()
	}
	if s.err == nil {
		s.err = pacedWriter{s.response}.flush()
	}
}

// end returns a failure if it is not too late for a status. Otherwise it says
// why, and breaks the connection, so that no reader takes a part for the whole.
func (s *stream) end(failure error) error {
	if failure != nil && !s.begun {
		return failure
	} else if failure != nil {
		s.write("event", "failure", problemOf(s.request, failure))
	}
	s.flush()
	if failure != nil || s.err != nil {
		panic(http.ErrAbortHandler)
	}
	return nil
}

// pacedWriter replaces the server's deadline for a whole response with one for each piece.
type pacedWriter struct{ http.ResponseWriter }

func (w pacedWriter) Write(p []byte) (written int, err error) {
	for piece := range slices.Chunk(p, streamBufferBytes) {
		if err := w.extendDeadline(); err != nil {
			return written, err
		}
		n, err := w.ResponseWriter.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (w pacedWriter) flush() error {
	if err := w.extendDeadline(); err != nil {
		return err
	}
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w pacedWriter) extendDeadline() error {
	return http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(stallTimeout))
}
