package stream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/framing"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	queuesPath    = "/v1/queues"
	maxReplyBytes = 16 << 20 // a list of the most queues, with the longest names, is less
	maxErrorBytes = 4 << 10

	minRetryDelay = 10 * time.Millisecond
	maxRetryDelay = time.Second
	maxTimeout    = 10 * time.Minute
	logEvery      = 10 // seconds
)

// ErrForbidden is the error for credentials that lack a scope. Its text names the scope.
var ErrForbidden = errors.New("forbidden")

var errSilent = errors.New("the server has gone silent")

func pathOf(parts ...string) string {
	path := queuesPath
	for _, part := range parts {
		path += "/" + strings.ReplaceAll(url.PathEscape(part), ".", "%2E") // or ".." would be a step up
	}
	return path
}

type request struct {
	method, path string
	query        url.Values
	body         []byte
}

// refusal is an answer other than 200.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return fmt.Sprintf("the server says %d: %s", r.status, r.message) }

func (r *refusal) Unwrap() error {
	switch r.status {
	case http.StatusForbidden:
		return ErrForbidden
	case http.StatusNotFound:
		return ErrNoQueue
	case http.StatusConflict:
		return ErrOutOfTurn
	case http.StatusPreconditionFailed:
		return ErrDeleted
	case http.StatusRequestEntityTooLarge:
		return ErrTooLarge
	}
	return nil
}

func refusalIn(response *http.Response) error {
	text, err := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	if err != nil {
		return err
	}
	var reply struct{ Error string }
	if json.Unmarshal(text, &reply) != nil || reply.Error == "" {
		reply.Error = fmt.Sprintf("%.200q", bytes.TrimSpace(text))
	}
	return &refusal{response.StatusCode, reply.Error}
}

// mayPass reports whether trying again could help.
func mayPass(err error) bool {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status == http.StatusRequestTimeout || r.status == http.StatusTooManyRequests || r.status >= http.StatusBadGateway
	}
	return !secure.IsMismatch(err)
}

// attempts paces the tries at one thing.
type attempts struct {
	*Client
	failures int
	backoff  pace.Backoff
	timeout  time.Duration
	turn     uint32

	once, opened bool // with both, there is no further try
}

func (c *Client) newAttempts() attempts {
	return attempts{Client: c, timeout: c.options.Timeout, backoff: pace.Backoff{First: minRetryDelay, Longest: maxRetryDelay}}
}

// ReadOnce is like Read, except that once the reader has connected, it returns any failure and does not
// connect again. It is for a caller that checks the queue before it resumes.
func (c *Client) ReadOnce(queue string, from Range) *Reader {
	r := c.Read(queue, from)
	r.attempts.once = true
	return r
}

func (a *attempts) address() string { return a.addresses[a.turn%uint32(len(a.addresses))] }

// open makes one try. The caller must close the body of a response, which is a 200.
func (a *attempts) open(ctx context.Context, r request) (*http.Response, error) {
	a.turn = a.Client.turn.Load()
	if len(r.query) > 0 {
		r.path += "?" + r.query.Encode()
	}
	ctx, watch := newWatchdog(ctx, a.timeout)
	out, err := a.options.Credentials.NewRequest(ctx, r.method, a.address(), r.path, nil)
	if err != nil {
		return nil, watch.end(err)
	} else if r.body != nil {
		body := &upload{rest: r.body, watch: watch}
		defer body.Close()
		out.Body, out.ContentLength = body, int64(len(r.body))
		out.Header.Set("Content-Type", framing.MediaType)
	}
	response, err := a.transport.RoundTrip(out)
	if err != nil {
		return nil, watch.end(err)
	}
	response.Body = (&download{response.Body, watch})
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, refusalIn(response)
	}
	a.opened = true
	return response, nil
}

// pause follows a failure, and returns nil if there is to be another try.
func (a *attempts) pause(ctx context.Context, failure error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if errors.Is(failure, io.EOF) {
		failure = io.ErrUnexpectedEOF // it must not pass for the end of a range
	}
	failure = fmt.Errorf("%s: %w", a.address(), failure)
	if !mayPass(failure) {
		return failure
	}
	a.Client.turn.CompareAndSwap(a.turn, a.turn+1)
	a.failures++
	if a.failures == a.options.Attempts || a.once && a.opened {
		return failure
	} else if errors.Is(failure, errSilent) {
		a.timeout = max(a.timeout, min(2*a.timeout, maxTimeout))
	}
	if now, last := time.Now().Unix(), a.loggedAt.Load(); now >= last+logEvery && a.loggedAt.CompareAndSwap(last, now) {
		a.options.Logger.Warn("cannot use tandemq, and will keep trying", "error", failure)
	}
	if err := a.backoff.Wait(ctx); err != nil {
		return fmt.Errorf("%w; the last failure was: %w", err, failure)
	}
	return nil
}

// call repeats a request until it has an answer, which is JSON.
func (c *Client) call(ctx context.Context, r request, reply any) error {
	for a := c.newAttempts(); ; {
		text, err := a.fetch(ctx, r)
		if err == nil {
			return json.Unmarshal(text, reply)
		} else if err := a.pause(ctx, err); err != nil {
			return err
		}
	}
}

func (a *attempts) fetch(ctx context.Context, r request) ([]byte, error) {
	response, err := a.open(ctx, r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
}
