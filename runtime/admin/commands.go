package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
)

// maxCommandReplyBytes is a node's limit on one message as JSON.
const maxCommandReplyBytes = 64<<20 + 1

// ErrOutcomeUnknown is in the error for an order that may or may not have taken effect.
var ErrOutcomeUnknown = errors.New("it may have taken effect")

// Command is one of an app's //tandem:command methods, by its message.
type Command struct {
	Name   string  `json:"name"`
	Fields []Field `json:"fields"`
}

// Field is a field of a message, with its type as the model spells it.
type Field struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Commands returns the app's commands.
func (n Node) Commands(ctx context.Context) (commands []Command, err error) {
	reply, err := n.call(ctx, http.MethodGet, "/commands")
	if err == nil {
		err = json.Unmarshal(reply, &commands)
	}
	return commands, err
}

// Run has the pair's primary run a command, whose message is given as JSON, and
// returns its reply, if it has one. Another call with the same key, unless that
// is empty, gets the first one's outcome and runs nothing.
func (n Node) Run(ctx context.Context, command, key string, message []byte) (reply []byte, err error) {
	request, err := n.newRequest(ctx, http.MethodPost, "/commands/"+url.PathEscape(command), bytes.NewReader(message))
	if err != nil {
		return nil, err
	} else if key != "" {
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
