// Package stream is a client for the streams of tandemq, the queue server that is built on Tandem. A
// stream is a queue of numbered records that can be read again from any point that is still retained.
//
// [New] returns a [Client]. Its [Producer] appends batches of records to a queue, and its [Reader]
// reads the records back. Across lost connections and failovers, a Producer stores each batch exactly
// once, and a Reader returns each record once and in order. See docs/tandemq-streams.md.
package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	defaultTimeout = 5 * time.Second
	// A server sends an idle reader something twice as often as this.
	minTimeout = 2 * time.Second

	maxIdleConnections = 256
)

// The errors that a caller may need to tell apart. Others wrap them.
var (
	ErrNoQueue   = errors.New("there is no such queue")
	ErrDeleted   = errors.New("the queue has been deleted, and perhaps made again")
	ErrOutOfTurn = errors.New("another batch has been stored in the producer's name")
	ErrTooLarge  = errors.New("too large")
)

// Options are the settings of a [Client]. The zero value suits a server on loopback.
type Options struct {
	Credentials secure.Credentials

	// Timeout is how long a server may be silent before the next is tried: 5 s by
	// default, and at least 2 s. Within a call it doubles each time, for a slow link.
	Timeout time.Duration
	// Attempts is how many failures in a row end a call. With zero, only its context does.
	Attempts int
	// Logger is told of the failures that are ridden out. It may be nil.
	Logger *slog.Logger
}

// Client talks to one server, which may be a pair. It is safe for concurrent use.
type Client struct {
	addresses []string
	options   Options
	transport *http.Transport

	turn     atomic.Uint32 // picks the address
	loggedAt atomic.Int64  // in Unix seconds
}

// New returns a client of HOST:PORT[,HOST:PORT], without using the network.
func New(addresses string, options Options) (*Client, error) {
	options.Timeout = max(cmp.Or(options.Timeout, defaultTimeout), minTimeout)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	c := &Client{options: options, transport: options.Credentials.Transport()}
	c.transport.MaxIdleConnsPerHost = maxIdleConnections
	c.transport.IdleConnTimeout = time.Minute
	c.transport.DisableCompression = true
	for address := range strings.SplitSeq(addresses, ",") {
		address = transport.WithHost(address)
		if _, port, err := net.SplitHostPort(address); err != nil || port == "" || strings.ContainsAny(address, "/@?# ") {
			return nil, errors.New("a server's address is HOST:PORT, or for a pair HOST:PORT,HOST:PORT")
		} else if err := options.Credentials.Check(address); err != nil {
			return nil, err
		}
		c.addresses = append(c.addresses, address)
	}
	return c, nil
}

// Close closes the connections that no Reader is using.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Queue describes a queue on the server.
type Queue struct {
	Name    string    `json:"name"`
	ID      string    `json:"id"` // differs from that of any other queue, anywhere
	Created time.Time `json:"created"`
	First   uint64    `json:"first"` // the sequence of the oldest record that is kept, or else Next
	Next    uint64    `json:"next"`  // the sequence that its next record will have
}

// Queues returns the descriptions of all the server's queues, in order of name.
func (c *Client) Queues(ctx context.Context) ([]Queue, error) {
	var list struct{ Queues []Queue }
	err := c.call(ctx, request{method: http.MethodGet, path: queuesPath}, &list)
	return list.Queues, err
}

// Queue returns the description of the named queue, or ErrNoQueue.
func (c *Client) Queue(ctx context.Context, name string) (q Queue, err error) {
	if err = c.call(ctx, request{method: http.MethodGet, path: pathOf(name, "info")}, &q); err != nil {
		return q, fmt.Errorf("queue %s: %w", name, err)
	}
	return q, nil
}

// SkipDamage has the server give up the messages of a queue that are damaged beyond repair, so that its readers
// and consumers can go on, and returns which they are. It needs the scope admin. The server refuses
// while its peer is down, since that may have a sound copy, unless withoutPeer is set.
func (c *Client) SkipDamage(ctx context.Context, queue string, withoutPeer bool) ([]Gap, error) {
	query := url.Values{"without_peer": {strconv.FormatBool(withoutPeer)}}
	var reply struct{ Skipped []Gap }
	if err := c.call(ctx, request{method: http.MethodPost, path: pathOf(queue, "skipped"), query: query}, &reply); err != nil {
		return nil, fmt.Errorf("queue %s: %w", queue, err)
	}
	return reply.Skipped, nil
}
