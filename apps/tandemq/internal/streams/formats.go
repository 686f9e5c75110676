package streams

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/segment"
	"github.com/tandem-platform/tandem/internal/framing"
	"github.com/tandem-platform/tandem/model/jsonform"
)

// format is a way to write messages to a reader.
type format interface {
	mediaType() string
	preamble() []byte
	idle() []byte // nil if it has no sign of life
	appendRun([]byte, segment.Run) ([]byte, error)
	tellsOfGaps() bool
	appendGap(b []byte, first, last uint64) []byte
}

var formats = map[string]format{"json": asJSON{}, "lines": asLines{}, "binary": asFrames{}}

type asFrames struct{}

func (asFrames) mediaType() string { return framing.MediaType }
func (asFrames) preamble() []byte  { return []byte(framing.Preamble) }
func (asFrames) idle() []byte      { return framing.AppendHead(nil, framing.Idle, 0) }
func (asFrames) tellsOfGaps() bool { return true }

func (asFrames) appendRun(b []byte, run segment.Run) ([]byte, error) {
	b = framing.AppendPair(b, framing.Place, run.First, uint64(run.UnixNanos))
	b = append(framing.AppendHead(b, framing.Envelope, len(run.Envelope)), run.Envelope...)
	for _, body := range run.All() {
		b = append(framing.AppendHead(b, framing.Record, len(body)), body...)
	}
	return b, nil
}

func (asFrames) appendGap(b []byte, first, last uint64) []byte {
	return framing.AppendPair(b, framing.Gap, first, last)
}

// asLines is bare bodies.
type asLines struct{}

func (asLines) mediaType() string                      { return "text/plain; charset=utf-8" }
func (asLines) preamble() []byte                       { return nil }
func (asLines) idle() []byte                           { return nil }
func (asLines) tellsOfGaps() bool                      { return false }
func (asLines) appendGap(b []byte, _, _ uint64) []byte { return b }

func (asLines) appendRun(b []byte, run segment.Run) ([]byte, error) {
	for _, body := range run.All() {
		b = append(append(b, body...), '\n')
	}
	return b, nil
}

// asJSON is an object on each line.
type asJSON struct{}

func (asJSON) mediaType() string { return jsonLines }
func (asJSON) preamble() []byte  { return nil }
func (asJSON) idle() []byte      { return nil }
func (asJSON) tellsOfGaps() bool { return true }

func (asJSON) appendRun(b []byte, run segment.Run) ([]byte, error) {
	envelope, err := queue.EnvelopeOf(run)
	shared := append(run.Time().AppendFormat(append(make([]byte, 0, 128), `,"time":"`...), time.RFC3339Nano), '"')
	if envelope.ContentType != "" {
		shared = jsonform.AppendString(append(shared, `,"type":`...), envelope.ContentType)
	}
	for sequence, body := range run.All() {
		b = append(strconv.AppendUint(append(b, `{"sequence":`...), sequence, 10), shared...)
		if utf8.Valid(body) {
			b = jsonform.AppendString(append(b, `,"text":`...), string(body))
		} else {
			b = append(base64.StdEncoding.AppendEncode(append(b, `,"base64":"`...), body), '"')
		}
		b = append(b, "}\n"...)
	}
	return b, err
}

func (asJSON) appendGap(b []byte, first, last uint64) []byte {
	return fmt.Appendf(b, `{"gap":{"first":%d,"last":%d}}`+"\n", first, last)
}
