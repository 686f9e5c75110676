package engine

import (
	"fmt"
	"runtime/debug"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// handlerError is a handler's error or panic, already put into words. That runs the app's
// own Error method, which could be fatal too, and so is done while the guard still watches.
type handlerError struct {
	text    string
	stack   string      // where it panicked, if it did
	outcome frame.Reply // for a caller
}

func (h *handlerError) Error() string { return h.text }

func asHandlerError(failure error) (*handlerError, bool) {
	described, ok := failure.(*handlerError) //nolint:errorlint // As would run the app's Unwrap, outside any recover
	return described, ok
}

// panicError keeps a panic's text from callers, since it may hold anything.
func panicError(value any) *handlerError {
	outcome := frame.Reply{Outcome: frame.Panicked, Payload: []byte("the handler has panicked, and has been undone; the app's log has the details")}
	return &handlerError{txn.Describe(fmt.Errorf("panic: %v", value)), string(debug.Stack()), outcome}
}

func describeFailure(failure error) *handlerError {
	if described, ok := asHandlerError(failure); ok {
		return described
	}
	text := txn.Describe(failure)
	return &handlerError{text: text, outcome: txn.OutcomeOf(failure, text)}
}

// OutcomeOf returns what to tell a caller of an error from the engine.
func OutcomeOf(failure error) frame.Reply {
	if described, ok := asHandlerError(failure); ok {
		return described.outcome
	}
	return frame.Reply{Outcome: frame.Failed, Payload: []byte(txn.Describe(failure))}
}

// stackOf returns where a handler panicked, or "" if failure is no panic.
func stackOf(failure error) string {
	if described, ok := asHandlerError(failure); ok {
		return described.stack
	}
	return ""
}
