// Package sqs serves queues by Amazon SQS's API: see docs/tandemq-sqs.md.
package sqs

import (
	"context"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/sigv4"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/secure"
)

// Escaping can make the fullest batch six times as long.
const maxRequestBytes = 7 << 20

// action is one of the API's. Unless it returns an error, it has replied.
type action struct {
	needs secure.Scopes
	run   func(*call) error
}

var actions = map[string]action{
	"SendMessage":                  {secure.Write, onQueue((*call).send)},
	"SendMessageBatch":             {secure.Write, onBatch((*call).sendBatch)},
	"ReceiveMessage":               {secure.Write, onQueue((*call).receive)},
	"DeleteMessage":                {secure.Write, onQueue(settle(deleteAll).one)},
	"DeleteMessageBatch":           {secure.Write, onBatch(settle(deleteAll).batch)},
	"ChangeMessageVisibility":      {secure.Write, onQueue(settle(renewAll).one)},
	"ChangeMessageVisibilityBatch": {secure.Write, onBatch(settle(renewAll).batch)},
	"CreateQueue":                  {secure.Write, (*call).createQueue},
	"GetQueueUrl":                  {0, (*call).getQueueURL},
	"ListQueues":                   {secure.Read, (*call).listQueues},
	"ListDeadLetterSourceQueues":   {secure.Read, onQueue((*call).listDeadLetterSources)},
	"GetQueueAttributes":           {secure.Read, onQueue((*call).getAttributes)},
	"ListQueueTags":                {secure.Read, onQueue((*call).listTags)},
	"ListMessageMoveTasks":         {secure.Read, (*call).listMoves},
	"SetQueueAttributes":           {secure.Admin, (*call).setAttributes},
	"TagQueue":                     {secure.Admin, (*call).tag},
	"UntagQueue":                   {secure.Admin, (*call).untag},
	"PurgeQueue":                   {secure.Admin, onQueue((*call).purgeQueue)},
	"DeleteQueue":                  {secure.Admin, onQueue((*call).deleteQueue)},
	"StartMessageMoveTask":         {secure.Admin, (*call).startMove},
	"CancelMessageMoveTask":        {secure.Admin, (*call).cancelMove},
	"AddPermission":                {0, (*call).refusePermissions},
	"RemovePermission":             {0, (*call).refusePermissions},
}

// onQueue makes an action that is given the request's queue.
func onQueue(run func(*call, *queue.Queue) error) func(*call) error {
	return func(c *call) error {
		q, err := c.queue()
		if err != nil {
			return err
		}
		return run(c, q)
	}
}

type server struct {
	frontend.Term
	keys     *sigv4.Keys // nil if signatures are not checked
	attempts attempts
	moves    moves
}

// Serve returns once ctx has ended, and it has closed the listener and its connections. Keys may be nil.
func Serve(ctx context.Context, listener net.Listener, term frontend.Term, keys *sigv4.Keys) error {
	ctx, cancel := context.WithCancel(ctx)
	s := &server{Term: term, keys: keys, moves: moves{life: ctx}}
	defer s.moves.wait()
	defer cancel()
	if keys != nil {
		keys.Reload(term.Log)
		go keys.KeepReloading(ctx, term.Log)
	}
	return frontend.ServeHTTP(ctx, listener, s)
}

// call is one request.
type call struct {
	*server
	wire.Request
	w       http.ResponseWriter
	http    *http.Request
	claim   sigv4.Claim
	body    web.Body // zero once the request's bytes have gone
	decoder wire.Decoder
	reply   wire.Reply
}

var calls = sync.Pool{New: func() any { return new(call) }}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c, _ := calls.Get().(*call)
	c.server, c.w, c.http, c.claim = s, w, r, sigv4.ClaimOf(r)
	c.reply.Reset(w, wire.ProtocolOf(r.Header))
	if err := c.serve(); err != nil {
		c.fail(err)
	}
	c.releaseBody()
	*c = call{decoder: c.decoder, reply: c.reply}
	calls.Put(c)
}

func (c *call) serve() error {
	scopes, key, err := c.identify()
	if err != nil {
		c.Security.Refused(c.http.RemoteAddr, err)
		return err
	} else if c.http.Method != http.MethodPost && c.http.Method != http.MethodGet {
		return wire.UnsupportedMethod.Errorf("A request's method is POST or GET.")
	} else if c.body, err = frontend.ReadBody(c.w, c.http, maxRequestBytes); err != nil {
		return err
	}
	if key != nil {
		if err := c.claim.Verify(c.http, c.body.Bytes, key); err != nil {
			c.Security.Refused(c.http.RemoteAddr, err)
			return err
		}
	}
	if c.reply.Protocol() == wire.JSON {
		err = c.decoder.DecodeJSON(&c.Request, c.http.Header.Get(wire.TargetHeader), c.body.Bytes)
	} else {
		err = c.decoder.DecodeQuery(&c.Request, []byte(c.http.URL.RawQuery), c.body.Bytes)
	}
	switch a, known := actions[c.Action]; {
	case err != nil:
		return err
	case c.Action == "" && c.http.Method == http.MethodGet:
		c.reply.NotFound()
		return nil
	case c.Action == "":
		return wire.MissingAction.Errorf("The request must contain the parameter Action.")
	case !known, c.isAtAQueue() && (c.Action == "CreateQueue" || c.Action == "ListQueues"):
		return wire.InvalidAction.Errorf("The action %.80s is not valid for this endpoint.", c.Action)
	case !scopes.Has(a.needs):
		return wire.AccessDenied.Errorf("%s needs the scope %v.", c.Action, a.needs)
	default:
		return a.run(c)
	}
}

// isAtAQueue reports whether a Query request was sent to a queue's URL. The path means nothing in JSON.
func (c *call) isAtAQueue() bool {
	return c.reply.Protocol() != wire.JSON && strings.HasPrefix(c.http.URL.Path, "/"+account+"/")
}

// identify returns what the client may do, provided that a key, if there is one, has signed the request.
func (c *call) identify() (secure.Scopes, *sigv4.Key, error) {
	if site := c.http.Header.Get("Sec-Fetch-Site"); site == "cross-site" || site == "same-site" { // here even a GET can change things
		return 0, nil, wire.AccessDenied.Errorf("Pages from other origins may not use this server.")
	}
	if c.keys == nil {
		grant, err := c.Security.Grant(secure.IdentityOf(c.http.TLS), secure.TokenOf(c.http))
		if err != nil {
			return 0, nil, wire.AccessDenied.Errorf("%v", err)
		}
		return grant.Scopes, nil, nil
	}
	if err := c.claim.Check(c.http, time.Now()); err != nil {
		return 0, nil, err
	}
	key := c.keys.Find(c.claim.KeyID)
	if key == nil {
		return 0, nil, wire.InvalidClientTokenID.Errorf("The security token included in the request is invalid.")
	}
	return key.Scopes, key, nil
}

// releaseBody ends the use of the bytes in the request's entries.
func (c *call) releaseBody() {
	if c.body.Bytes != nil {
		c.decoder.Forget()
		c.body.Release()
		c.body = web.Body{}
	}
}

// done replies to an action that has no result, unless it has failed.
func (c *call) done(err error) error {
	if err == nil {
		c.reply.Done(c.Action)
	}
	return err
}

func (c *call) refusePermissions() error {
	return wire.UnsupportedOperation.Errorf("tandemq lacks %s: what a client may do is set by the scopes of its key.", c.Action)
}
