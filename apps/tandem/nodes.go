package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	dialTimeout = 2 * time.Second
	// answerTimeout is longer than a node waits for its primary, so only a hung one reaches it.
	answerTimeout = 7 * time.Second
	// firstTryTimeout gets past a hung node sooner. Asking a slow one twice does no harm.
	firstTryTimeout = 1500 * time.Millisecond
	minRetryDelay   = 10 * time.Millisecond
	maxRetryDelay   = time.Second
	outageNotice    = 2 * time.Second
	maxAnswerBytes  = 65 << 20 // the most JSON that a node makes of a message, and its envelope

	// maxTimeout keeps every retry within the time for which an app is sure to remember a key.
	maxTimeout = frame.ReplyGuarantee / 2
)

// nodes is a client of the --http addresses of an app's nodes.
type nodes struct {
	addresses []string
	current   int
	timeout   time.Duration
	transport *http.Transport
	notices   io.Writer

	readCredentials func() (secure.Credentials, error)
	credentials     secure.Credentials
}

func (n *nodes) addFlags(command *cobra.Command) {
	command.Flags().DurationVar(&n.timeout, "timeout", 15*time.Second, "how long to keep trying while no node answers")
	n.readCredentials = credentialFlags(command)
}

// open takes addresses that are separated by commas.
func (n *nodes) open(addresses string, notices io.Writer) (err error) {
	if n.timeout <= 0 || n.timeout > maxTimeout {
		return fmt.Errorf("--timeout must be over 0s, and at most %v", maxTimeout)
	}
	if n.credentials, err = n.readCredentials(); err != nil {
		return err
	}
	for address := range strings.SplitSeq(addresses, ",") {
		address, https := strings.CutPrefix(strings.TrimSpace(address), "https://")
		if https && n.credentials.TLS == nil {
			return errors.New("https needs --tls-ca")
		}
		address = transport.WithHost(strings.TrimSuffix(strings.TrimPrefix(address, "http://"), "/"))
		if _, port, err := net.SplitHostPort(address); err != nil || port == "" {
			return fmt.Errorf("%q is not HOST:PORT; give the nodes' --http addresses, separated by commas", address)
		} else if err := n.credentials.Check(address); err != nil {
			return err
		}
		n.addresses = append(n.addresses, address)
	}
	n.notices, n.transport = notices, n.credentials.Transport()
	n.transport.ResponseHeaderTimeout = answerTimeout
	return nil
}

func (n *nodes) close() { n.transport.CloseIdleConnections() }

// outage is a failure that another node, or a later try, may not have.
type outage struct {
	error
	inDoubt bool // the request may have taken effect
	served  bool // the node had been serving until then
}

func (o *outage) Unwrap() error { return o.error }

// retry calls try, with each node in turn, for as long as it fails with an
// *outage and the timeout has not passed.
func (n *nodes) retry(ctx context.Context, try func() error) error {
	backoff := pace.Backoff{First: minRetryDelay, Longest: min(maxRetryDelay, n.timeout)}
	since, noticed, inDoubt, mismatches := time.Now(), false, false, 0
	for {
		err := try()
		failed, passing := errors.AsType[*outage](err)
		if !passing {
			return err
		}
		if inDoubt = inDoubt || failed.inDoubt; failed.served {
			since, noticed = time.Now(), false
			backoff.Reset()
		}
		if mismatches++; !secure.IsMismatch(failed) {
			mismatches = 0
		} else if mismatches == len(n.addresses) {
			return &outage{error: failed.error, inDoubt: inDoubt} // waiting will not mend a certificate
		}
		n.current = (n.current + 1) % len(n.addresses)
		if waited := time.Since(since); waited >= n.timeout || ctx.Err() != nil {
			return &outage{error: fmt.Errorf("gave up after %v: %w", n.timeout, failed.error), inDoubt: inDoubt}
		} else if waited >= outageNotice && !noticed {
			noticed = true
			fmt.Fprintln(n.notices, "still trying:", failed)
		}
		if err := backoff.Wait(ctx); err != nil {
			return err
		}
	}
}

// retryPost is retry for a request that is safe to make twice. It limits the time of each try.
func (n *nodes) retryPost(ctx context.Context, try func(context.Context) error) error {
	timeout := firstTryTimeout
	return n.retry(ctx, func() error {
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer in %v", timeout))
		defer cancel()
		timeout = dialTimeout + answerTimeout
		return try(ctx)
	})
}

// post asks, of any node, for something that is safe to ask for twice.
func (n *nodes) post(ctx context.Context, path string, header http.Header, body []byte) (answer []byte, err error) {
	err = n.retryPost(ctx, func(ctx context.Context) error {
		response, err := n.ask(ctx, http.MethodPost, path, header, body)
		if err != nil {
			return err
		}
		defer response.Close()
		if answer, err = io.ReadAll(io.LimitReader(response, maxAnswerBytes)); err != nil {
			return &outage{error: err, inDoubt: true}
		}
		return nil
	})
	return answer, err
}

// ask makes one request of the current node, and returns the body of a successful answer.
func (n *nodes) ask(ctx context.Context, method, path string, header http.Header, body []byte) (io.ReadCloser, error) {
	address := n.addresses[n.current]
	request, err := n.credentials.NewRequest(ctx, method, address, path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	// Without GetBody the transport makes no second try of its own, whose error could hide the first's doubt.
	request.GetBody = nil
	response, err := n.transport.RoundTrip(request)
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" || secure.IsMismatch(err) {
		return nil, &outage{error: err}
	} else if err != nil {
		return nil, &outage{error: fmt.Errorf("%s, which should be a node's --http address: %w", address, err), inDoubt: true}
	} else if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	return nil, refusalIn(response, address)
}

// refusal is the JSON of an error from a node.
type refusal struct {
	Text           string `json:"error"`
	OutcomeUnknown bool   `json:"outcome_unknown"`
	TookEffect     bool   `json:"took_effect"`
	Type           string `json:"type"` // of one of the model's errors
}

func refusalIn(response *http.Response, address string) error {
	var r refusal
	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&r); err != nil || r.Text == "" {
		r = refusal{Text: fmt.Sprintf("%s answered %q; is that a node's --http address?", address, response.Status), OutcomeUnknown: true}
	}
	return r.failure(response.StatusCode)
}

// failure returns an *outage for a status that may pass. One that the app has remembered cannot.
func (r refusal) failure(status int) error {
	switch status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		if !r.TookEffect && r.Type == "" {
			return &outage{error: errors.New(r.Text), inDoubt: r.OutcomeUnknown}
		}
	}
	return errors.New(r.Text)
}
