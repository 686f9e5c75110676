package txn

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

// Runtime is what the engine does for the handler that is running. Package app describes the methods.
type Runtime interface {
	SendSelf(m transport.Message)
	Start(m transport.Message) (id string)
	EffectID() string
	Defer(within time.Duration) (ticket string)
	Reply(ticket string, outcome frame.Reply) error
	// CheckTimer panics if a type of message cannot be a timer's.
	CheckTimer(messageType uint32)
	Requester() frame.Requester
	Log() *slog.Logger
}

// Later is what a handler returns once it has deferred its reply.
var Later = errors.New("the handler returned app.Later, which needs tx.Defer, and must not be wrapped") //nolint:revive,staticcheck // it is no failure

// Invalid is the error for a message that breaks one of its model's rules.
type Invalid struct{ Field, Problem string }

func (e *Invalid) Error() string { return e.Field + ": " + e.Problem }

// declaredError is one of a model's errors.
type declaredError interface {
	error
	Message
}

// OutcomeOf returns the reply that stands for an error that has a text. It survives a panic in the error's methods.
func OutcomeOf(err error, text string) (outcome frame.Reply) {
	defer func() {
		if recover() != nil {
			outcome = frame.Reply{Outcome: frame.Failed, Payload: []byte(text)}
		}
	}()
	if declared, ok := errors.AsType[declaredError](err); ok {
		return limit(frame.Refuse(text, declared.ModelID(), declared.AppendTo(nil)))
	}
	if passedOn, ok := errors.AsType[*client.Failure](err); ok && passedOn.Type != 0 {
		return limit(frame.Refuse(text, passedOn.Type, []byte(passedOn.Fields)))
	}
	if _, ok := errors.AsType[*Invalid](err); ok {
		return frame.Reply{Outcome: frame.Invalid, Payload: []byte(text)}
	}
	return frame.Reply{Outcome: frame.Failed, Payload: []byte(text)}
}

// Unanswered returns the reply that stands for an error that wraps client.ErrUnanswered.
func Unanswered(err error) frame.Reply {
	_, details, _ := strings.Cut(Describe(err), client.ErrUnanswered.Error()+" ")
	return frame.Reply{Outcome: frame.Unanswered, Payload: []byte(details)}
}

func limit(refusal frame.Reply) frame.Reply {
	if len(refusal.Payload) <= transport.MaxMessageBytes {
		return refusal
	}
	text, _ := refusal.Cause()
	return frame.Reply{Outcome: frame.Failed, Payload: []byte(text)}
}

// Describe returns the text of an app's error, cut short if it is long.
func Describe(failure error) string {
	const maxBytes = 4 << 10
	text := fmt.Sprint(failure) // unlike a call of Error, this survives an error that is a nil pointer
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "?")
}
