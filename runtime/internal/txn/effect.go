package txn

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"
)

// MaxEffectBytes is the limit on an effect's message, and on its answer. A dead letter may have to hold both.
const MaxEffectBytes = 1 << 20

// Effect calls an outside system, for one type of message.
type Effect struct {
	Type, AnswerType uint32
	Method           string // for errors
	Policy           Policy
	Run              func(ctx context.Context, a Attempt, payload []byte) (answer []byte, err error)
}

// Attempt is one run of an Effect. It has the fields of app.Effect.
type Attempt struct {
	ID          string
	Attempt     int
	TraceParent string
	Log         *slog.Logger
}

// Policy says how an Effect is run.
type Policy struct {
	Concurrency int
	Timeout     time.Duration // of each attempt
	Attempts    int
	Backoff     time.Duration // after the first attempt
	Lifetime    time.Duration // after which no attempt is begun; zero for none
}

// WithDefaults returns the policy with each zero replaced by its default.
func (p Policy) WithDefaults() Policy {
	p.Concurrency = cmp.Or(p.Concurrency, 16)
	p.Timeout = cmp.Or(p.Timeout, 30*time.Second)
	p.Attempts = cmp.Or(p.Attempts, 25)
	p.Backoff = cmp.Or(p.Backoff, 200*time.Millisecond)
	return p
}

// Answer handles the end of the Effect of one type of message.
type Answer struct {
	Type, AnswerType uint32
	Method           string
	Handle           func(tx *Tx, payload, answer []byte, failure error) error
}

// EffectFor returns the effect of a type of message, or nil.
func (b *Binding) EffectFor(messageType uint32) *Effect {
	if i := slices.IndexFunc(b.Effects, func(e Effect) bool { return e.Type == messageType }); i >= 0 {
		return &b.Effects[i]
	}
	return nil
}

// AnswerFor returns the handler of the end of a type of message's effect, or nil.
func (b *Binding) AnswerFor(messageType uint32) *Answer {
	if i := slices.IndexFunc(b.Answers, func(a Answer) bool { return a.Type == messageType }); i >= 0 {
		return &b.Answers[i]
	}
	return nil
}

// checkEffects is left until now because an effect and its answer may be methods of different types.
func (b *Binding) checkEffects() error {
	for _, a := range b.Answers {
		if first := b.AnswerFor(a.Type); first.Method != a.Method {
			return fmt.Errorf("%s and %s take the answer to the same message; keep one", first.Method, a.Method)
		}
	}
	for _, e := range b.Effects {
		switch first, answer := b.EffectFor(e.Type), b.AnswerFor(e.Type); {
		case first.Method != e.Method:
			return fmt.Errorf("%s and %s are effects of the same message; keep one", first.Method, e.Method)
		case answer == nil:
			return fmt.Errorf("nothing handles the end of %s; add a //tandem:answer method for its message", e.Method)
		case answer.AnswerType != e.AnswerType:
			return fmt.Errorf("%s takes another type of answer than %s gives", answer.Method, e.Method)
		}
	}
	return nil
}
