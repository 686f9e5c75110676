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
type format struct {
	mediaType string
	preamble  []byte
	idle      []byte // nil if it has no sign of life
	appendRun func([]byte, segment.Run) ([]byte, error)
	appendGap func(b []byte, first, last uint64) []byte // nil if it cannot tell of a gap
}

var formats = map[string]*format{
	"json":  {mediaType: jsonLines, appendRun: appendJSON, appendGap: appendJSONGap},
	"lines": {mediaType: "text/plain; charset=utf-8", appendRun: appendLines},
	"binary": {
		mediaType: framing.MediaType, preamble: []byte(framing.Preamble), idle: framing.AppendHead(nil, framing.Idle, 0),
		appendRun: appendFrames, appendGap: appendGapFrame,
	},
}

func appendFrames(b []byte, run segment.Run) ([]byte, error) {
	b = framing.AppendPair(b, framing.Place, run.First, uint64(run.UnixNanos))
	b = append(framing.AppendHead(b, framing.Envelope, len(run.Envelope)), run.Envelope...)
	for _, body := range run.All() {
		b = append(framing.AppendHead(b, framing.Record, len(body)), body...)
	}
	return b, nil
}

func appendGapFrame(b []byte, first, last uint64) []byte {
	return framing.AppendPair(b, framing.Gap, first, last)
}

// appendLines writes bare bodies.
func appendLines(b []byte, run segment.Run) ([]byte, error) {
	for _, body := range run.All() {
		b = append(append(b, body...), '\n')
	}
	return b, nil
}

// appendJSON writes an object on each line.
func appendJSON(b []byte, run segment.Run) ([]byte, error) {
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

func appendJSONGap(b []byte, first, last uint64) []byte {
	return fmt.Appendf(b, `{"gap":{"first":%d,"last":%d}}`+"\n", first, last)
}
