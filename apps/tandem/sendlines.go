package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/transport"
)

const (
	maxInputLineBytes = 2 * transport.MaxMessageBytes // a node's limit on a body
	inputBufferBytes  = 1 << 20

	// A batch grows while it is answered in under quickBatch, so that slow handlers do not run it out of time.
	firstBatchLines = 4
	maxBatchLines   = 8192
	quickBatch      = 100 * time.Millisecond
)

// lineBatch is consecutive lines of the input, blank ones included.
type lineBatch struct {
	first, last int // their numbers
	text        []byte
}

// dropThrough drops the lines up to a number.
func (b *lineBatch) dropThrough(number int) {
	for ; b.first <= number; b.first++ {
		_, b.text, _ = bytes.Cut(b.text, []byte("\n"))
	}
}

// sendLines sends as many lines as have come, and never waits for more. So a line that is typed is answered at once.
func (s *sender) sendLines(ctx context.Context, input io.Reader) error {
	text := bufio.NewScanner(cli.Interruptible(ctx, input))
	text.Buffer(make([]byte, inputBufferBytes), maxInputLineBytes)
	size := firstBatchLines
	var batch lineBatch
	text.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end, count := wholeLines(data, size, atEOF)
		if count == 0 {
			return 0, nil, nil
		}
		// The transport may still be reading a body after its answer has come, so this is a copy.
		batch = lineBatch{batch.last + 1, batch.last + count, bytes.Clone(data[:end])}
		return end, batch.text, nil
	})
	resumeAt := s.keys.first
	for text.Scan() && ctx.Err() == nil {
		start := time.Now()
		unsent := batch
		unsent.dropThrough(min(resumeAt-1, unsent.last))
		if err := s.sendBatch(ctx, &unsent); err != nil {
			return fmt.Errorf("line %d: %w", unsent.first, err)
		}
		if time.Since(start) < quickBatch {
			size = min(2*size, maxBatchLines)
		} else {
			size = max(size/2, 1)
		}
	}
	if errors.Is(text.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is over the limit of %d MiB", batch.last+1, maxInputLineBytes>>20)
	}
	return cmp.Or(context.Cause(ctx), text.Err())
}

// wholeLines returns where up to so many of the lines in data end, and how many those are.
func wholeLines(data []byte, most int, atEOF bool) (end, count int) {
	for ; count < most && end < len(data); count++ {
		length := bytes.IndexByte(data[end:], '\n') + 1
		if length == 0 && !atEOF {
			break
		}
		end += cmp.Or(length, len(data)-end)
	}
	return end, count
}

// sendBatch prints the replies to a batch's lines, and leaves in it those from the first that has not succeeded.
func (s *sender) sendBatch(ctx context.Context, batch *lineBatch) error {
	if len(bytes.TrimSpace(batch.text)) == 0 {
		return nil
	}
	s.keys.begin(batch.first, batch.last, time.Now())
	header := http.Header{"Idempotency-Key": {s.keys.key()}, "Content-Type": {"application/x-ndjson"}}
	return s.retryPost(ctx, func(ctx context.Context) error {
		path := fmt.Sprintf("%s?stop_on_failure=true&first_line=%d", s.path, batch.first)
		if s.keys.given == "" {
			path += fmt.Sprint("&window=", maxBatchLines)
		}
		answers, err := s.ask(ctx, http.MethodPost, path, header, batch.text)
		if err != nil {
			return err
		}
		defer answers.Close()
		before := batch.first
		replies := bufio.NewWriterSize(s.replies, inputBufferBytes/16)
		err = printAnswers(replies, answers, batch)
		s.keys.first = batch.first
		if failed, passing := errors.AsType[*outage](err); passing {
			failed.served = batch.first > before
		}
		return cmp.Or(replies.Flush(), err)
	})
}

func printAnswers(replies *bufio.Writer, answers io.Reader, batch *lineBatch) error {
	lines := bufio.NewScanner(answers)
	lines.Buffer(make([]byte, inputBufferBytes/16), maxAnswerBytes)
	for lines.Scan() && lines.Err() == nil { // after an error, the last line is only a part
		number, status, reply := parseAnswer(lines.Bytes())
		if number < batch.first || number > batch.last {
			return &outage{error: errors.New("the answer is not one to a batch; is that a node's --http address?"), inDoubt: true}
		}
		batch.dropThrough(number - 1)
		if status != http.StatusOK && status != http.StatusNoContent {
			return failureOfLine(lines.Bytes(), status, batch)
		}
		if reply != "" {
			_, _ = replies.WriteString(reply) // Flush returns any error
			_ = replies.WriteByte('\n')
		}
		batch.dropThrough(number)
	}
	if lines.Err() == nil && len(bytes.TrimSpace(bytes.TrimPrefix(batch.text, []byte("\ufeff")))) == 0 {
		return nil
	}
	return &outage{error: cmp.Or(lines.Err(), io.ErrUnexpectedEOF), inDoubt: true}
}

// parseAnswer reads the answer to one line. What that lacks is zero.
func parseAnswer(answer []byte) (line, status int, reply string) {
	for name, value := range gjson.ParseBytes(answer).ForEach {
		switch name.Str {
		case "line":
			line = int(value.Int())
		case "status":
			status = int(value.Int())
		case "reply":
			reply = value.Raw
		}
	}
	return line, status, reply
}

func failureOfLine(answer []byte, status int, batch *lineBatch) error {
	var r refusal
	if err := json.Unmarshal(answer, &r); err != nil {
		return &outage{error: err, inDoubt: true}
	}
	if status == http.StatusInternalServerError && r.TookEffect { // only its reply cannot be shown, so the app has not stopped there
		return fmt.Errorf("%s; the lines up to line %d may have taken effect too", r.Text, batch.last)
	}
	return r.failure(status)
}
