package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

const keyHeader = "Idempotency-Key"

// call has the app handle the message in a request's body.
func (g *Gateway) call(w http.ResponseWriter, r *http.Request) error {
	c, err := g.channelOf(r)
	if err != nil {
		return err
	}
	shared, err := c.callerFor(r)
	if err != nil {
		return err
	}
	message, err := c.messageOf(r)
	if err != nil {
		return err
	}
	return g.relay(w, r, message, func(key string, payload []byte) (reply transport.Message, err error) {
		err = shared.use(r.Context(), func(ctx context.Context, caller *client.Caller) (err error) {
			reply, err = caller.Call(ctx, key, message.ID, payload)
			return err
		})
		return reply, err
	})
}

// relay turns a request's body into a message for ask, and answers with the reply.
func (g *Gateway) relay(w http.ResponseWriter, r *http.Request, message *model.Struct, ask func(key string, payload []byte) (transport.Message, error)) error {
	key, err := keyOf(r)
	if err != nil {
		return err
	}
	if _, err := queryOf(r); err != nil {
		return err
	}
	body, err := web.ReadBody(w, r, maxBodyBytes)
	if unread, failed := errors.AsType[*web.BodyError](err); failed {
		return refuse(unread.Status, "%v", err)
	}
	defer body.Release()
	if err := g.requests.take(); err != nil {
		return err
	}
	defer g.requests.give()
	payload, err := g.parseMessage(message.Name, body.Bytes)
	if err != nil {
		return err
	}
	reply, err := ask(key, payload)
	if err != nil {
		return err
	}
	return g.writeReply(w, reply)
}

// keyOf refuses an empty key, which is a sender's mistake that would cost it exactly-once.
func keyOf(r *http.Request) (string, error) {
	keys := r.Header.Values(keyHeader)
	if len(keys) == 0 {
		return "", nil
	} else if len(keys) > 1 || keys[0] == "" {
		return "", refuse(http.StatusBadRequest, "%s must be given once, and not be empty", keyHeader)
	} else if err := client.CheckKey(keys[0]); err != nil {
		return "", refuse(http.StatusBadRequest, "%s: %v", keyHeader, err)
	}
	return keys[0], nil
}

func (g *Gateway) parseMessage(name string, text []byte) ([]byte, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}")
	}
	payload, err := g.codec.FromJSON(jsonform.Message(name), text)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	return payload, nil
}

func (g *Gateway) writeReply(w http.ResponseWriter, reply transport.Message) error {
	if reply.Type == 0 {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	_, text, err := g.decode(reply)
	if err != nil {
		return refuse(http.StatusInternalServerError, "the message has taken effect, but its reply cannot be shown: %v", err)
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = pacedWriter{w}.Write(append(text, '\n')) // there is nobody left to tell
	return nil
}

// decode returns the name of a message's type, if this node's model has it, and its JSON.
func (g *Gateway) decode(m transport.Message) (name string, text []byte, err error) {
	declared := g.schema.MessageWithID(m.Type)
	if declared == nil {
		return "", nil, fmt.Errorf("this node's model has no message with id %d", m.Type)
	}
	text, err = g.codec.AppendJSON(nil, jsonform.Message(declared.Name), m.Payload)
	return declared.Name, text, err
}
