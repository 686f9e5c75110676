package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"slices"
	"strconv"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/redial"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

const (
	// A batch is parsed, sent and answered this many lines at a time.
	chunkLines = 1024
	maxBatches = 64 // under way at once
)

func isBatch(r *http.Request) bool {
	contentType := r.Header.Get("Content-Type")
	if len(contentType) < len(jsonLines) {
		return false
	}
	mediaType, _, _ := mime.ParseMediaType(contentType) // one that is malformed is no batch
	return mediaType == jsonLines
}

// batch is a request that has a message on each line. It answers each on a line, in order.
type batch struct {
	gateway *Gateway
	request *http.Request
	caller  *redial.Client[*client.Caller]
	message *model.Struct
	keys    lineKeys
	lent    *lentKey // nil if the request has a key
	strict  bool     // it stops at the first line that fails

	out     *stream
	answers []byte   // scratch
	stop    *problem // the answer to all further lines; nil until it has stopped
}

// chunk is some lines of a batch. Those that cannot be parsed are answered from the start.
type chunk struct {
	lines []uint64 // their numbers
	calls []client.BatchedCall
}

func (g *Gateway) callBatch(w http.ResponseWriter, r *http.Request, caller *redial.Client[*client.Caller], message *model.Struct) error {
	b := &batch{gateway: g, request: r, caller: caller, message: message}
	firstLine, err := b.readParameters()
	if err != nil {
		return err
	}
	body, err := g.admit(w, r)
	if err != nil {
		return err
	}
	defer g.dismiss(body)
	if err := g.batches.take(); err != nil {
		return err
	}
	defer g.batches.give()
	if b.keys.prefix == "" {
		b.lent = g.lentKeys.take()
		defer g.lentKeys.give(b.lent)
	}
	b.out = newStream(w, r)
	b.out.events = false
	return b.out.end(b.run(body.Bytes, firstLine))
}

func (b *batch) readParameters() (firstLine uint64, err error) {
	query, err := queryOf(b.request, "first_line", "stop_on_failure", "window")
	if err != nil {
		return 0, err
	}
	b.strict, err = strconv.ParseBool(cmp.Or(query.Get("stop_on_failure"), "false"))
	if err != nil {
		return 0, refuse(http.StatusBadRequest, "stop_on_failure: %.60q is not true or false", query.Get("stop_on_failure"))
	}
	b.keys, err = lineKeysOf(b.request, query)
	if err != nil {
		return 0, err
	}
	return countOf(query, "first_line", 1)
}

// run parses each chunk while the app handles the one before. It returns an error only if no line has been answered.
func (b *batch) run(body []byte, firstLine uint64) error {
	chunks := make(chan chunk)
	ctx, cancel := context.WithCancel(b.request.Context())
	go b.parse(ctx, body, firstLine, chunks)
	defer func() {
		cancel()
		for range chunks { // the body must outlast the parser
			continue
		}
	}()
	for c := range chunks {
		if err := b.send(c); err != nil || b.out.err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (b *batch) parse(ctx context.Context, body []byte, number uint64, chunks chan<- chunk) {
	defer close(chunks)
	for len(body) > 0 && ctx.Err() == nil {
		size := min(chunkLines, len(body))
		c := chunk{make([]uint64, 0, size), make([]client.BatchedCall, 0, size)}
		for ; len(body) > 0 && len(c.lines) < chunkLines; number++ {
			var line []byte
			line, body, _ = bytes.Cut(body, []byte("\n"))
			if len(bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))) > 0 {
				c.lines = append(c.lines, number)
				c.calls = append(c.calls, b.parseLine(line, number))
			}
		}
		chunks <- c
	}
}

func (b *batch) parseLine(line []byte, number uint64) (call client.BatchedCall) {
	call.Payload, call.Err = b.gateway.parseMessage(b.message.Name, line)
	if len(call.Payload) > transport.MaxMessageBytes {
		call.Err = transport.ErrTooLarge
	}
	call.Answered = call.Err != nil
	if b.lent == nil {
		call.Key, call.Serial = b.keys.of(number)
	}
	return call
}

// send has a chunk's lines handled, and answers them.
func (b *batch) send(c chunk) error {
	if b.lent != nil {
		b.lent.serial++
		for i := range c.calls {
			c.calls[i].Key, c.calls[i].Serial = b.lent.of(i)
		}
	}
	for c = b.answer(c); len(c.calls) > 0; c = b.answer(c) {
		calls := c.calls
		if bad := slices.IndexFunc(calls, func(call client.BatchedCall) bool { return call.Answered }); b.strict && bad >= 0 {
			calls = calls[:bad]
		}
		err := useFor(proxy{b.gateway, b.out.response, b.request, b.flushBegun}, b.caller, func(ctx context.Context, caller *client.Caller) error {
			return caller.CallSome(ctx, b.message.ID, calls, b.strict)
		})
		if err != nil && !b.out.begun {
			return err
		}
		if err != nil {
			b.fail(calls, err)
		}
	}
	return nil
}

// flushBegun sends the answers so far, since the next may be long in coming.
func (b *batch) flushBegun() {
	if b.out.begun {
		b.out.flush()
	}
}

// fail gives the calls that have no answer the error that kept them from one, and stops the batch there.
func (b *batch) fail(calls []client.BatchedCall, err error) {
	failure := problemOf(b.request, err)
	for i := range calls {
		if !calls[i].Answered {
			calls[i].Answered = true
			calls[i].Err = failure
		}
	}
	b.stop = refuse(http.StatusFailedDependency, "not run, because an earlier line got no answer")
}

// answer writes the answers that a chunk begins with, and returns the rest of it.
func (b *batch) answer(c chunk) chunk {
	answered := 0
	for ; answered < len(c.calls) && (c.calls[answered].Answered || b.stop != nil); answered++ {
		line, call := c.lines[answered], &c.calls[answered]
		if !call.Answered {
			call.Err = b.stop
		}
		var failed bool
		b.answers, failed = b.appendAnswer(b.answers[:0], line, call)
		b.out.writeLine(b.answers)
		if b.stop == nil && (failed && b.strict || errors.Is(call.Err, client.ErrBusy)) {
			b.stop = refuse(http.StatusFailedDependency, "not run, because line %d failed", line)
		}
	}
	if answered > 0 && answered < len(c.calls) {
		b.out.flush()
	}
	return chunk{c.lines[answered:], c.calls[answered:]}
}

func (b *batch) appendAnswer(out []byte, line uint64, call *client.BatchedCall) (_ []byte, failed bool) {
	out = strconv.AppendUint(append(out, `{"line":`...), line, 10)
	err := call.Err
	switch {
	case err == nil && call.Reply.Type == 0:
		return append(out, `,"status":204}`+"\n"...), false
	case err == nil:
		var whole []byte
		whole, err = b.gateway.appendReply(append(out, `,"status":200,"reply":`...), call.Reply)
		if err == nil {
			return append(whole, "}\n"...), false
		}
	}
	p := b.gateway.explain(b.request, err)
	out = strconv.AppendInt(append(out, `,"status":`...), int64(p.status), 10)
	members, _ := json.Marshal(p) // it holds only text, and JSON that has just been made
	return append(append(append(out, ','), members[1:]...), '\n'), true
}
