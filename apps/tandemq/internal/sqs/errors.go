package sqs

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
)

func (c *call) fail(err error) {
	e := errorOf(err)
	if e.Fault == wire.QueueDoesNotExist && c.reply.Protocol() != wire.JSON {
		e.Message = "The specified queue does not exist for this wsdl version."
	}
	if e.Fault == wire.InternalFailure {
		c.Log.Error("cannot answer a request", "action", c.Action, "error", err)
	}
	if c.body.Bytes == nil || e.Fault == wire.ServiceUnavailable { // more may be coming, or the peer may lead
		c.w.Header().Set("Connection", "close")
	}
	frontend.Extend(c.w, 0)
	c.reply.Fail(e)
}

func errorOf(err error) *wire.Error {
	fault := wire.InternalFailure
	switch e, known := errors.AsType[*wire.Error](err); {
	case known:
		return e
	case errors.Is(err, queue.ErrNoQueue):
		return &wire.Error{Fault: wire.QueueDoesNotExist, Message: "The specified queue does not exist."}
	case errors.Is(err, queue.ErrInvalid):
		fault = wire.InvalidParameterValue
	case errors.Is(err, queue.ErrTooLarge):
		fault = wire.RequestEntityTooLarge
	case errors.Is(err, queue.ErrLimit):
		fault = wire.OverLimit
	case errors.Is(err, frontend.ErrCutShort), errors.Is(err, frontend.ErrTooSlow):
		fault = wire.RequestTimeout
	case frontend.IsPassing(err):
		fault = wire.ServiceUnavailable
	}
	return &wire.Error{Fault: fault, Message: err.Error()}
}

func missing(parameter string) error {
	return wire.MissingParameter.Errorf("The request must contain the parameter %s.", parameter)
}

func invalid[T string | int](value T, parameter, reason string) error {
	return wire.InvalidParameterValue.Errorf("Value %.200s for parameter %s is invalid. Reason: %s", fmt.Sprint(value), parameter, reason)
}
