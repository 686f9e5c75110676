package streams

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/internal/framing"
)

const (
	jsonLines    = "application/x-ndjson"
	maxTypeBytes = 200
)

var batches = sync.Pool{New: func() any { return new(queue.Batch) }}

// written is the answer to a write.
type written struct {
	ID      string `json:"id"`
	First   uint64 `json:"first"`
	Stored  int    `json:"stored"`
	Repeats int    `json:"repeats"`
}

func (s *server) write(w http.ResponseWriter, r *http.Request) error {
	p := frontend.ParametersOf(r, "lines", "producer", "sequence", "bookmark", "id", "children")
	from := queue.Producer{Name: p.Text("producer"), Sequence: p.Number("sequence"), Bookmark: p.Text("bookmark")}
	skipChildren := p.Has("children") && !p.Flag("children")
	form, err := formOf(r.Header, p.Flag("lines"))
	if err := cmp.Or(queue.CheckName(r.PathValue("queue")), p.Err(), from.Check(), err); err != nil {
		return err
	}
	body, err := frontend.ReadBody(w, r, form.limit)
	if err != nil {
		return err
	}
	defer body.Release()
	batch, _ := batches.Get().(*queue.Batch)
	defer batches.Put(batch)
	batch.Reset()
	batch.SkipChildren = skipChildren
	if err := form.fill(batch, body.Bytes); err != nil {
		return err
	}
	answer, err := s.store(r, p.Text("id"), batch, from)
	return frontend.Answer(w, answer, err)
}

func (s *server) store(r *http.Request, id string, batch *queue.Batch, from queue.Producer) (written, error) {
	for {
		q, err := s.find(r, id)
		if errors.Is(err, queue.ErrNoQueue) {
			q, _, err = s.Store.Create(r.PathValue("queue"), s.usual)
		}
		if err == nil {
			err = s.makeOthers(batch)
		}
		if err != nil {
			return written{}, err
		}
		if done, err := q.Append(batch, from); !errors.Is(err, queue.ErrNoQueue) { // or one has just been deleted
			return written{idOf(q), done.First, done.Stored, done.Repeats}, err
		}
	}
}

func (s *server) makeOthers(batch *queue.Batch) error {
	missing := slices.DeleteFunc(batch.Others(), func(name string) bool {
		_, err := s.Store.Get(name)
		return err == nil
	})
	return queue.Each(missing, func(_ int, name string) error {
		_, err := s.Store.Use(name, s.usual)
		return err
	})
}

// form is how a body holds its messages.
type form struct {
	contentType string // of each
	limit       int
	split       func(*queue.Batch, []byte) error
}

func formOf(h http.Header, lines bool) (form, error) {
	contentType := h.Get("Content-Type")
	media, _, _ := strings.Cut(contentType, ";")
	switch media = strings.ToLower(strings.TrimSpace(media)); {
	case len(contentType) > maxTypeBytes:
		return form{}, frontend.Refuse(http.StatusBadRequest, "a Content-Type may have %d bytes", maxTypeBytes)
	case h.Get("Content-Encoding") != "":
		return form{}, frontend.Refuse(http.StatusUnsupportedMediaType, "messages are stored as they come, so they may have no Content-Encoding")
	case media == framing.MediaType:
		return form{"", queue.MaxBatchBytes, addFrames}, nil
	case media == jsonLines:
		return form{"application/json", queue.MaxBatchBytes, addLines}, nil
	case media == "application/x-www-form-urlencoded": // which curl says of anything
		contentType = ""
	}
	if lines {
		return form{contentType, queue.MaxBatchBytes, addLines}, nil
	}
	return form{contentType, queue.MaxMessageBytes, addWhole}, nil
}

func (f form) fill(batch *queue.Batch, body []byte) error {
	if err := cmp.Or(batch.SetEnvelope(&queue.Envelope{ContentType: f.contentType}), f.split(batch, body)); err != nil {
		return err
	} else if batch.Len() == 0 {
		return frontend.Refuse(http.StatusBadRequest, "the body has no message")
	}
	return nil
}

func addWhole(batch *queue.Batch, body []byte) error {
	if len(body) == 0 {
		return nil
	}
	return batch.Add(body)
}

// addLines passes over a byte-order mark and blank lines.
func addLines(batch *queue.Batch, body []byte) error {
	number := 0
	for line := range bytes.Lines(bytes.TrimPrefix(body, []byte("\uFEFF"))) {
		number++
		if err := addWhole(batch, bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil
}

func addFrames(batch *queue.Batch, body []byte) error {
	rest, found := bytes.CutPrefix(body, []byte(framing.Preamble))
	if !found {
		return fmt.Errorf("%w frames: they must start with %q", queue.ErrInvalid, framing.Preamble)
	}
	for len(rest) > 0 {
		kind, content, after, err := framing.Cut(rest)
		switch {
		case kind == framing.Record:
			err = batch.Add(content)
		case kind == framing.Envelope:
			err = batch.SetEncodedEnvelope(content)
		case kind == framing.Queue:
			err = batch.To(string(content))
		case errors.Is(err, framing.ErrTooLarge):
			err = fmt.Errorf("%w: %w", queue.ErrTooLarge, err)
		default:
			err = fmt.Errorf("%w frame: %w", queue.ErrInvalid, cmp.Or(err, errors.New("only records, envelopes and queues may be sent")))
		}
		if err != nil {
			return fmt.Errorf("byte %d: %w", len(body)-len(rest), err)
		}
		rest = after
	}
	return nil
}

func describeProducer(w http.ResponseWriter, r *http.Request, q *queue.Queue) error {
	p, err := q.Producer(r.PathValue("name"))
	return frontend.Answer(w, struct {
		ID       string `json:"id"`
		Sequence uint64 `json:"sequence"`
		Bookmark string `json:"bookmark"`
	}{idOf(q), p.Sequence, p.Bookmark}, err)
}
