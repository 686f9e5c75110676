package streams

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

const maxWait = time.Hour

// reading is what a reader asks for.
type reading struct {
	from    uint64
	last    uint64 // how many before the end, if fromEnd
	fromEnd bool
	since   time.Time
	limit   uint64
	follow  bool
	wait    time.Duration
	id      string
	format  *format
}

func readingOf(r *http.Request) (reading, error) {
	p := frontend.ParametersOf(r, "from", "since", "last", "limit", "follow", "wait", "format", "id")
	want := reading{
		from: p.Number("from"), last: p.Number("last"), fromEnd: p.Has("last"), since: p.Time("since"), limit: p.Number("limit"),
		follow: p.Flag("follow"), wait: p.Duration("wait", maxWait), id: p.Text("id"), format: formats[cmp.Or(p.Text("format"), "json")],
	}
	switch {
	case want.format == nil:
		p.Want("format", "json, lines or binary")
	case p.Has("limit") && want.limit == 0:
		p.Want("limit", "at least 1")
	case p.Has("from") && p.Has("since"), p.Has("last") && (p.Has("from") || p.Has("since")):
		return want, frontend.Refuse(http.StatusBadRequest, "give only one of from, since and last")
	}
	want.limit = cmp.Or(want.limit, math.MaxInt64)
	return want, p.Err()
}

func (s *server) read(w http.ResponseWriter, r *http.Request) error {
	want, err := readingOf(r)
	if err != nil {
		return err
	}
	waiting := r.Context()
	if want.wait > 0 || !want.follow {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(waiting, want.wait)
		defer cancel()
	}
	q, err := s.find(r, want.id)
	if errors.Is(err, queue.ErrNoQueue) {
		if q, err = s.Store.Await(waiting, r.PathValue("queue")); err != nil {
			return cmp.Or(r.Context().Err(), queue.ErrNoQueue)
		}
		want.fromEnd = false // all that it has is new to this reader
	} else if err != nil {
		return err
	}
	from, err := want.start(q, w.Header())
	if err != nil {
		return err
	}
	d := &download{to: w, format: want.format, queue: q, reader: q.Read(from), left: want.limit, end: math.MaxInt64, by: "http " + r.RemoteAddr}
	if !want.follow {
		if err := d.reader.Wait(waiting); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		d.end = q.Next()
	}
	h := w.Header()
	h.Set("Content-Type", want.format.mediaType)
	h.Set("Queue-From", strconv.FormatUint(from, 10))
	h.Set("Queue-Id", idOf(q))
	h.Set("Queue-Created", q.Setup().Created.UTC().Format(time.RFC3339Nano))
	if r.Method != http.MethodHead && d.run(r.Context()) != nil {
		if d.unreadable != nil && !frontend.IsPassing(d.unreadable) {
			s.Log.Error("cannot read a queue", "error", d.unreadable)
		}
		panic(http.ErrAbortHandler) // so the client sees that it has not had all
	}
	return nil
}

// start returns the sequence of the first message that is wanted.
func (want *reading) start(q *queue.Queue, h http.Header) (uint64, error) {
	first, dropped, err := q.Kept()
	switch next := q.Next(); {
	case err != nil:
		return 0, err
	case want.fromEnd:
		return max(first, next-min(want.last, next)), nil
	case !want.since.IsZero():
		if first > 1 && !want.since.After(dropped) {
			h.Set("Queue-Dropped-Until", dropped.UTC().Format(time.RFC3339Nano))
		}
		return q.SequenceAt(want.since)
	case want.from != 0 && want.from < first && want.format.appendGap == nil:
		return 0, frontend.Refuse(http.StatusGone, "the oldest message that is kept is %d", first)
	}
	return cmp.Or(want.from, first), nil
}

func readOne(w http.ResponseWriter, r *http.Request, q *queue.Queue) error {
	sequence, err := strconv.ParseUint(r.PathValue("sequence"), 10, 63)
	if err != nil {
		return frontend.Refuse(http.StatusBadRequest, "a message's sequence is a whole number")
	}
	run, found, err := q.Message(sequence)
	if !found {
		return cmp.Or(err, frontend.Refuse(http.StatusNotFound, "message %d is not kept, or has yet to be sent", sequence))
	}
	envelope, err := queue.EnvelopeOf(run)
	if err != nil {
		return err
	}
	body, h := run.Body(sequence), w.Header()
	h.Set("Content-Type", cmp.Or(strings.TrimSpace(envelope.ContentType), "application/octet-stream"))
	h.Set("Content-Security-Policy", "sandbox; default-src 'none'") // a message may be a page
	h.Set("Content-Length", strconv.Itoa(len(body)))
	h.Set("Last-Modified", run.Time().Format(http.TimeFormat))
	h.Set("Cache-Control", "no-store")
	if writePieces(w, body) == nil && r.Method != http.MethodHead {
		q.NoteDownload(sequence, 1, run.Time(), "http "+r.RemoteAddr)
	}
	return nil
}
