package effect

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport/client"
)

// Attempt is one run of an effect. Any goroutine may use it.
type Attempt struct {
	txn.Attempt
	Effect  *txn.Effect
	payload []byte
}

// Result is how an attempt has ended.
type Result struct {
	Outcome frame.Reply
	Final   bool   // another attempt would not help
	Panic   string // with its stack, for the log alone
	Took    time.Duration
}

// Retry returns the result of an attempt after which there may be another.
func Retry(outcome frame.Outcome, cause string) Result {
	return Result{Outcome: frame.Reply{Outcome: outcome, Payload: []byte(cause)}}
}

func newAttempt(of *txn.Effect, id string, effect *builtin.Effect, messageName string, log *slog.Logger) *Attempt {
	log = log.With(logAttrs(messageName, id, effect)...)
	return &Attempt{txn.Attempt{ID: id, Attempt: effect.Attempts, TraceParent: effect.TraceParent, Log: log}, of, effect.Message().Payload}
}

func logAttrs(messageName, id string, effect *builtin.Effect) []any {
	attrs := []any{"message", messageName, "effect", id, "attempt", effect.Attempts}
	return append(attrs, frame.Requester{TraceParent: effect.TraceParent}.LogAttrs()...)
}

// TimedOut returns the result of an attempt that has not ended in time.
func (a *Attempt) TimedOut() Result {
	result := Retry(frame.Unanswered, fmt.Sprintf("it did not end in %v", a.Effect.Policy.Timeout))
	result.Took = a.Effect.Policy.Timeout
	return result
}

// Run runs the app's method, and waits for it.
func (a *Attempt) Run(ctx context.Context) (result Result) {
	defer func() {
		if value := recover(); value != nil {
			result = Retry(frame.Panicked, "it panicked")
			result.Panic = fmt.Sprintf("%v\n%s", value, debug.Stack())
		}
	}()
	if a.TraceParent != "" {
		ctx = client.WithCallOptions(ctx, client.CallOptions{TraceParent: a.TraceParent})
	}
	answer, err := a.Effect.Run(ctx, a.Attempt, a.payload)
	result = Result{Outcome: frame.Reply{Type: a.Effect.AnswerType, Payload: answer}, Final: true}
	if err != nil {
		result = failure(err)
	}
	if len(result.Outcome.Payload) > txn.MaxEffectBytes {
		cause := fmt.Sprintf("that can be used: one came, but it is over the limit of %d MiB", txn.MaxEffectBytes>>20)
		result.Outcome = frame.Reply{Outcome: frame.Unanswered, Payload: []byte(cause)}
	}
	return result
}

// failure takes as final one of the model's errors, and whatever another Tandem app would remember under the effect's id.
func failure(err error) Result {
	if errors.Is(err, client.ErrUnanswered) {
		return Result{Outcome: txn.Unanswered(err), Final: true}
	}
	outcome := txn.OutcomeOf(err, txn.Describe(err))
	_, remembered := errors.AsType[*client.Failure](err)
	return Result{Outcome: outcome, Final: remembered || outcome.Outcome == frame.Refused}
}

// missing stands for an effect that this node lacks. Its attempts fail, which leaves time for a node that has it to take over.
func missing(messageType uint32) *txn.Effect {
	return &txn.Effect{Type: messageType, Policy: txn.Policy{}.WithDefaults(), Run: func(context.Context, txn.Attempt, []byte) ([]byte, error) {
		return nil, errors.New("this node has no effect for the message, and no --call for its channel")
	}}
}
