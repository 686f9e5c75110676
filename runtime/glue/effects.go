package glue

import (
	"context"
	"errors"

	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

type (
	// Attempt is one run of an effect.
	Attempt = txn.Attempt
	// Policy says how an effect is run.
	Policy = txn.Policy
)

// Pointer is a pointer to a generated message.
type Pointer[M any] interface {
	*M
	Message
}

// NoAnswer stands for the answer of an effect that has none.
type NoAnswer struct{}

// ModelID returns 0.
func (*NoAnswer) ModelID() uint32 { return 0 }

// AppendTo appends nothing.
func (*NoAnswer) AppendTo(b []byte) []byte { return b }

// Decode reads nothing.
func (*NoAnswer) Decode([]byte) error { return nil }

// AddEffect adds a //tandem:effect method to a binding. The policy's zeros stand for defaults.
func AddEffect[M, A any, PM Pointer[M], PA Pointer[A]](b *Binding, method string, policy Policy, run func(context.Context, Attempt, *M) (*A, error)) {
	effect := txn.Effect{Type: PM(nil).ModelID(), AnswerType: PA(nil).ModelID(), Method: method, Policy: policy.WithDefaults()}
	effect.Run = func(ctx context.Context, attempt Attempt, payload []byte) ([]byte, error) {
		m := new(M)
		if err := PM(m).Decode(payload); err != nil {
			return nil, err
		}
		answer, err := run(ctx, attempt, m)
		switch {
		case err != nil:
			return nil, err
		case answer == nil:
			return nil, errors.New("the effect returned neither an answer nor an error")
		}
		return PA(answer).AppendTo(nil), nil
	}
	b.Effects = append(b.Effects, effect)
}

// AddAnswer adds a //tandem:answer method to a binding.
func AddAnswer[M, A any, PM Pointer[M], PA Pointer[A]](b *Binding, method string, handle func(*Tx, *M, *A, error) error) {
	handler := txn.Answer{Type: PM(nil).ModelID(), AnswerType: PA(nil).ModelID(), Method: method}
	handler.Handle = func(tx *Tx, payload, encoded []byte, failure error) error {
		m := new(M)
		if err := PM(m).Decode(payload); err != nil {
			return err
		}
		if failure != nil {
			return handle(tx, m, nil, failure)
		}
		answer := new(A)
		if err := PA(answer).Decode(encoded); err != nil {
			return err
		}
		return handle(tx, m, answer, nil)
	}
	b.Answers = append(b.Answers, handler)
}
