package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	callTimeout    = time.Minute
	maxAnswerBytes = 256 << 20
	maxErrorBytes  = 64 << 10
)

// ErrUnreachable is in the error for a request that was never sent.
var ErrUnreachable = errors.New("nothing answers")

// Client makes requests of one server. It is safe for concurrent use.
type Client struct {
	address, prefix string
	credentials     secure.Credentials
	http            *http.Client
}

// NewClient takes a URL, HOST:PORT or :PORT. It uses TLS if either the URL or the credentials call for it.
func NewClient(server string, credentials secure.Credentials) (*Client, error) {
	spelled, port := strings.TrimSpace(server), "80"
	if !strings.Contains(spelled, "://") {
		spelled, port = "http://"+spelled, "8080"
	}
	u, err := url.Parse(spelled)
	if err == nil && u.User != nil {
		return nil, errors.New("the address may not hold a password or a token")
	} else if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" {
		return nil, errors.New("it must be like http://HOST:PORT, https://HOST, HOST:PORT or :PORT")
	}
	if u.Scheme == "https" {
		port, credentials.TLS = "443", cmp.Or(credentials.TLS, &tls.Config{MinVersion: tls.VersionTLS12})
	}
	return &Client{
		address: net.JoinHostPort(cmp.Or(u.Hostname(), "127.0.0.1"), cmp.Or(u.Port(), port)),
		prefix:  strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/api") + "/api/", credentials: credentials,
		http: &http.Client{
			Transport:     credentials.Transport(),
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // it would turn a change into a GET
		},
	}, nil
}

// Close closes the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// open makes every request. A refusal is an *Error.
func (c *Client) open(ctx context.Context, method, path string, query url.Values, body io.Reader) (io.ReadCloser, error) {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	request, err := c.credentials.NewRequest(ctx, method, c.address, c.prefix+path, body)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.explain(method, errors.Unwrap(err))
	} else if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := &Error{Status: response.StatusCode}
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // a part will do
	if json.Unmarshal(text, refusal) != nil || refusal.Message == "" {
		refusal.Message = fmt.Sprintf("%s answered %s, and not as the geofence API would: %.100q", c.address, response.Status, bytes.TrimSpace(text))
	}
	return nil, refusal
}

func (c *Client) explain(method string, err error) error {
	if secure.IsMismatch(err) {
		return fmt.Errorf("TLS with %s: %w", c.address, err)
	} else if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return fmt.Errorf("%w at %s (%w)", ErrUnreachable, c.address, failed.Err)
	} else if method == http.MethodGet {
		return fmt.Errorf("%s: %w", c.address, err)
	}
	return fmt.Errorf("%s: %w; the change may or may not have been made", c.address, err)
}

func fetch[Answer any](ctx context.Context, c *Client, method, path string, query url.Values, body io.Reader) (*Answer, error) {
	reply, err := c.open(ctx, method, path, query, body)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	answer := new(Answer)
	if err := json.NewDecoder(io.LimitReader(reply, maxAnswerBytes)).Decode(answer); err != nil && method != http.MethodDelete {
		return nil, fmt.Errorf("%s did not answer as the geofence API would: %w", c.address, err)
	}
	return answer, nil
}

// call sends a thing, unless it is nil, and is answered with one of its kind.
func call[T any](ctx context.Context, c *Client, method, path string, query url.Values, thing *T) (*T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, fmt.Errorf("there was no answer within %v", callTimeout))
	defer cancel()
	if thing == nil {
		return fetch[T](ctx, c, method, path, query, nil)
	}
	body, err := json.Marshal(thing)
	if err != nil {
		return nil, err
	}
	return fetch[T](ctx, c, method, path, query, bytes.NewReader(body))
}

// download copies the body of an answer. What names it in an error.
func (c *Client) download(ctx context.Context, what, path string, query url.Values, to io.Writer) error {
	body, err := c.open(ctx, http.MethodGet, path, query, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	if _, err := io.Copy(to, body); err != nil {
		return fmt.Errorf("the %s broke off: %w", what, err)
	}
	return nil
}
