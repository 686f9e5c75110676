package engine

import (
	"fmt"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

const (
	maxCauseBytes       = 4 << 10
	complaintsPerSecond = 10
)

func (e *Engine) deadLetter(source string, m transport.Message, cause error) {
	e.Counters.DeadLetters++
	// Sprintf, unlike a call of Error, survives an error that is a nil pointer.
	text := fmt.Sprintf("%s: %v", e.messageName(m.Type), cause)
	text = strings.ToValidUTF8(text[:min(len(text), maxCauseBytes)], "?")
	letter := transport.DeadLetter{Message: m, Source: source, Cause: text, At: e.now}
	letter.Message.Payload = m.Payload[:min(len(m.Payload), transport.MaxMessageBytes)]
	payload := letter.AppendTo(nil)
	e.record = appendSend(e.record, txn.Send{Payload: payload})
	e.channels[0].Outbox.Add(e.epoch, 0, payload)

	details := []any{"source", source, "seq", m.Position.Seq, "cause", text}
	if panicked, ok := cause.(*handlerPanic); ok { //nolint:errorlint // As would run the app's Unwrap, outside any recover
		details = append(details, "stack", string(panicked.stack))
	}
	e.Complain("a message went to the dead letters", details...)
}

func (e *Engine) messageName(id uint16) string {
	for _, m := range e.schema.Messages {
		if m.ID == id {
			return m.Name
		}
	}
	return fmt.Sprintf("message type %d", id)
}

// rateLimit keeps a flood of bad messages from becoming a flood of logs, which
// are written on the engine's goroutine.
type rateLimit struct {
	since      time.Duration
	allowed    int
	suppressed int
}

// Complain logs an error that clients can cause at will.
func (e *Engine) Complain(message string, details ...any) {
	limit := &e.complaints
	if now := e.config.Elapsed(); now-limit.since >= time.Second {
		limit.since, limit.allowed = now, 0
	}
	if limit.allowed == complaintsPerSecond {
		limit.suppressed++
		return
	}
	if limit.suppressed > 0 {
		details = append(details, "earlier_not_logged", limit.suppressed)
	}
	limit.allowed, limit.suppressed = limit.allowed+1, 0
	e.config.Log.Error(message, details...)
}
