// Package admin lets a Go program inspect and operate a running Tandem node, as the tandem command
// does. It is a client of the HTTP endpoint that a node serves at its --admin address.
//
//	node := admin.Node{Address: "127.0.0.1:7411"}
//	status, err := node.Status(ctx)
//
// A [Node] has methods to read the status, hand the primary's role to the backup, run the app's own
// commands, and retry or discard dead letters, which are the messages that the app could not process.
// docs/operations.md describes those tasks, and docs/concepts.md defines the terms.
//
// The endpoint has these routes:
//
//	GET  /status                         a Status, as JSON
//	GET  /metrics                        Prometheus's text format
//	GET  /sample                         a Sample, which "tandem top" shows
//	GET  /healthz, /readyz               200 or 503
//	GET  /commands                       the app's own commands, as a list of Command
//	POST /commands/NAME                  run a command, with its message as JSON
//	POST /switchover                     hand the primary's role to the backup
//	POST /snapshot                       start a snapshot on both nodes
//	POST /scrub                          start to read back all that this node has stored
//	POST /site/switch                    trade places with the standby site
//	POST /site/promote                   make a standby site the primary; answers with a Promotion
//	POST /backup/v1/STEP                 for package backup
//	GET  /dead-letters                   each DeadLetter, as a line of JSON
//	POST /dead-letters/POSITION/retry    handle a dead letter's message again
//	POST /dead-letters/POSITION/discard  drop a dead letter
//	GET  /timers[?message=NAME]          each pending Timer, as a line of JSON
//	POST /timers/ID/cancel               cancel a timer
//	GET  /state?path=PATH&where=TEST     a Page of the live state
package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	maxReplyBytes = 1 << 20
	answerTimeout = 15 * time.Second
)

// Node is a client of one node's admin endpoint. It holds no connection, and is safe for concurrent
// use.
type Node struct {
	Address     string // HOST:PORT
	Credentials secure.Credentials
}

func (n Node) String() string { return n.Address }

// Status returns the node's status.
func (n Node) Status(ctx context.Context) (Status, error) {
	return fetch[Status](ctx, n, http.MethodGet, "/status")
}

// Switchover makes the node, which must be the primary, hand over to its
// backup and become the backup. It returns once the node has stopped leading.
func (n Node) Switchover(ctx context.Context) error { return n.order(ctx, "/switchover") }

// Snapshot makes the node, which must be the primary, start a snapshot. Its
// backup takes one at the same record, and they compare hashes.
func (n Node) Snapshot(ctx context.Context) error { return n.order(ctx, "/snapshot") }

// order makes a request whose answer says only whether it was carried out.
func (n Node) order(ctx context.Context, path string) error {
	_, err := n.call(ctx, http.MethodPost, path)
	return err
}

// fetch makes a request that is answered with one value of JSON.
func fetch[Answer any](ctx context.Context, n Node, method, path string) (answer Answer, err error) {
	reply, err := n.call(ctx, method, path)
	if err == nil {
		err = json.Unmarshal(reply, &answer)
	}
	return answer, err
}

func (n Node) call(ctx context.Context, method, path string) ([]byte, error) {
	body, err := n.open(ctx, method, path)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(io.LimitReader(body, maxReplyBytes))
}

// open returns the body of a successful answer.
func (n Node) open(ctx context.Context, method, path string) (io.ReadCloser, error) {
	request, err := n.newRequest(ctx, method, path, nil)
	if err != nil {
		return nil, err
	}
	response, err := n.roundTrip(request)
	if err != nil {
		return nil, err
	}
	return n.bodyOf(response)
}

func (n Node) newRequest(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	return n.Credentials.NewRequest(ctx, method, transport.WithHost(n.Address), path, body)
}

func (n Node) roundTrip(request *http.Request) (*http.Response, error) {
	once := n.Credentials.Transport()
	once.DisableKeepAlives = true
	once.ResponseHeaderTimeout = answerTimeout
	response, err := once.RoundTrip(request)
	if err != nil && strings.Contains(err.Error(), "malformed HTTP") { // net/http has no type for it
		err = errors.New("it does not speak HTTP; give a node's --admin address, not its --listen")
	}
	return response, err
}

// bodyOf returns the body of a success, or else the node's reason.
func (n Node) bodyOf(response *http.Response) (io.ReadCloser, error) {
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return nil, err
	}
	var answer failure
	if json.Unmarshal(text, &answer) != nil || answer.Error == "" {
		answer.Error = fmt.Sprintf("%.300s", bytes.TrimSpace(text))
	}
	if response.StatusCode == http.StatusUnprocessableEntity {
		return nil, fmt.Errorf("%w: %s", ErrRefused, answer.Error)
	} else if answer.OutcomeUnknown {
		return nil, fmt.Errorf("%w: %s", ErrOutcomeUnknown, answer.Error)
	}
	return nil, fmt.Errorf("%s: %s", n, answer.Error)
}

// failure is an error in JSON.
type failure struct {
	Error          string `json:"error"`
	OutcomeUnknown bool   `json:"outcome_unknown"`
}
