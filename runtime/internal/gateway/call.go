package gateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/runtime/internal/redial"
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
	if isBatch(r) {
		return g.callBatch(w, r, shared, message)
	}
	return relay(proxy{gateway: g, response: w, request: r}, shared, (*client.Caller).Call, message)
}

// callMethod is a client's method that has the app run a handler: Caller.Call or Manager.Command.
type callMethod[C any] func(c C, ctx context.Context, key string, messageType uint32, payload []byte) (transport.Message, error)

// relay calls the app with the message in a request's body, and answers with the reply.
func relay[C redial.Closer](p proxy, shared *redial.Client[C], call callMethod[C], message *model.Struct) error {
	g, r := p.gateway, p.request
	key, err := keyOf(r)
	if err != nil {
		return err
	}
	if _, err := queryOf(r); err != nil {
		return err
	}
	body, err := g.admit(p.response, r)
	if err != nil {
		return err
	}
	dismiss := sync.OnceFunc(func() { g.dismiss(body) })
	defer dismiss()
	payload, err := g.parseMessage(message.Name, body.Bytes)
	if err != nil {
		return err
	}
	p.onWait = dismiss // a request that waits for a deferred reply holds only its connection
	return callAndAnswer(p, shared, call, key, transport.Message{Type: message.ID, Payload: payload})
}

// callAndAnswer calls the app with a message, and answers the request with the reply.
func callAndAnswer[C redial.Closer](p proxy, shared *redial.Client[C], call callMethod[C], key string, m transport.Message) error {
	var reply transport.Message
	err := useFor(p, shared, func(ctx context.Context, c C) (err error) {
		reply, err = call(c, ctx, key, m.Type, m.Payload)
		return err
	})
	if err != nil {
		return p.gateway.explain(p.request, err)
	}
	return p.gateway.writeReply(p.response, reply)
}

// admit reads a request's body, and then counts the request as under way until it is dismissed.
func (g *Gateway) admit(w http.ResponseWriter, r *http.Request) (web.Body, error) {
	body, err := web.ReadBody(w, r, maxBodyBytes)
	if unread, failed := errors.AsType[*web.BodyError](err); failed {
		return body, refuse(unread.Status, "%v", err)
	}
	err = g.requests.take()
	if err != nil {
		body.Release()
	}
	return body, err
}

func (g *Gateway) dismiss(body web.Body) {
	g.requests.give()
	body.Release()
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
	const usualBytes = 256
	text, err := g.appendReply(make([]byte, 0, usualBytes), reply)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = pacedWriter{w}.Write(append(text, '\n')) // there is nobody left to tell
	return nil
}

func (g *Gateway) appendReply(b []byte, reply transport.Message) ([]byte, error) {
	_, b, err := g.appendJSON(b, reply)
	if err != nil {
		p := refuse(http.StatusInternalServerError, "the message has taken effect, but its reply cannot be shown: %v", err)
		p.TookEffect = true
		return b, p
	}
	return b, nil
}

// explain is problemOf, with the status and the fields of one of the model's errors.
func (g *Gateway) explain(r *http.Request, err error) *problem {
	p := problemOf(r, err)
	failure, ok := errors.AsType[*client.Failure](err)
	if !ok || failure.Type == 0 {
		return p
	}
	name, fields, unreadable := g.appendJSON(nil, transport.Message{Type: failure.Type, Payload: []byte(failure.Fields)})
	if unreadable == nil { // otherwise the primary has a later model, and its text must do
		p.status = cmp.Or(g.schema.Message(name).Status, p.status)
		p.Type = name
		p.Fields = fields
	}
	return p
}

// appendJSON appends a message's JSON. It also returns the name of its type, if this node's model has that.
func (g *Gateway) appendJSON(b []byte, m transport.Message) (name string, _ []byte, err error) {
	declared := g.schema.MessageWithID(m.Type)
	if declared == nil {
		return "", b, fmt.Errorf("this node's model has no message with id %d", m.Type)
	}
	b, err = g.codec.AppendJSON(b, jsonform.Message(declared.Name), m.Payload)
	return declared.Name, b, err
}
