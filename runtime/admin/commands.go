package admin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/tandem-platform/tandem/model"
)

// maxCommandReplyBytes is a node's limit on one message as JSON.
const maxCommandReplyBytes = 64<<20 + 1

// ErrOutcomeUnknown is wrapped by the error for a request that may or may not have taken effect.
var ErrOutcomeUnknown = errors.New("it may have taken effect")

// Command describes one of an app's //tandem:command methods. Its name and fields are those of the
// method's message.
type Command struct {
	Name   string  `json:"name"`
	Fields []Field `json:"fields"`
}

// Field is a field of a message, with its type as the model spells it.
type Field struct {
	Name  string      `json:"name"`
	Type  string      `json:"type"`
	Rules model.Rules `json:"rules,omitzero"`
}

// Commands returns the app's commands.
func (n Node) Commands(ctx context.Context) ([]Command, error) {
	return fetch[[]Command](ctx, n, http.MethodGet, "/commands")
}

// Run has the pair's primary run one of the app's commands. The message and the reply are JSON, and the
// reply is empty if the command has none.
//
// The key is an idempotency key, and may be empty. A later call with the same key gets the first call's
// outcome, and does not run the command again.
func (n Node) Run(ctx context.Context, command, key string, message []byte) (reply []byte, err error) {
	request, err := n.newRequest(ctx, http.MethodPost, "/commands/"+url.PathEscape(command), bytes.NewReader(message))
	if err != nil {
		return nil, err
	}
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	response, err := n.roundTrip(request)
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	body, err := n.bodyOf(response)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if reply, err = io.ReadAll(io.LimitReader(body, maxCommandReplyBytes)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	return reply, nil
}
