package client

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/tandem-platform/tandem/internal/frame"
)

// After any of these errors, a call is known to have had no effect.
var (
	// ErrKeyReused is the error for a key that the app knows from another message.
	ErrKeyReused = errors.New("the idempotency key has been used for another message")
	// ErrBusy is in the error from an app that has no room for a call, in a channel that the handler sends
	// on or in the memory for keys. The error says which. The call may be tried again later.
	ErrBusy = errors.New("the app has no room for the call, which has had no effect")
	// ErrForbidden is in the error for a request that the client's scopes do not allow.
	ErrForbidden = errors.New("forbidden")
)

// ErrUnanswered is in the error for a call whose handler deferred its reply, which then did not come
// by its deadline. What that handler did has taken effect. A repeat of the call's key gets the same error.
var ErrUnanswered = errors.New("no answer has come")

// Failure is the error for a call that the app has refused or undone, usually because the handler
// returned an error. If that was one of the model's errors, [errors.As] finds it:
//
//	if short, ok := errors.AsType[*wallet.InsufficientFunds](err); ok {
type Failure struct {
	Cause string
	// Type is the id of the model's error, or zero. Fields is then its encoding.
	Type   uint32
	Fields string
	// Invalid says that the message broke one of the model's rules, so no handler has run.
	Invalid bool
	// Panicked says that the handler panicked. The app's log has the details.
	Panicked bool
}

func (f *Failure) Error() string { return f.Cause }

// As decodes the model's error into target, if that points to a variable of its generated type.
func (f *Failure) As(target any) bool {
	type generated interface {
		ModelID() uint32
		Decode(payload []byte) error
	}
	variable := reflect.ValueOf(target).Elem()
	if f.Type == 0 || variable.Kind() != reflect.Pointer {
		return false
	}
	fresh := reflect.New(variable.Type().Elem())
	declared, ok := reflect.TypeAssert[generated](fresh)
	if !ok || declared.ModelID() != f.Type || declared.Decode([]byte(f.Fields)) != nil {
		return false
	}
	variable.Set(fresh)
	return true
}

// ErrorOf returns the error that a reply stands for, or nil. It serves the runtime; apps have no need of it.
func ErrorOf(reply *frame.Reply) error {
	switch reply.Outcome {
	case frame.Done:
		return nil
	case frame.KeyReused:
		return ErrKeyReused
	case frame.Busy:
		return fmt.Errorf("%w: %s", ErrBusy, reply.Payload)
	case frame.ReplyDropped:
		return errors.New(string(reply.Payload))
	case frame.Forbidden:
		return fmt.Errorf("%w: %s", ErrForbidden, reply.Payload)
	case frame.Unanswered:
		return fmt.Errorf("%w %s", ErrUnanswered, reply.Payload)
	}
	cause, fields := reply.Cause()
	return &Failure{Cause: cause, Type: reply.Type, Fields: string(fields), Invalid: reply.Outcome == frame.Invalid, Panicked: reply.Outcome == frame.Panicked}
}
