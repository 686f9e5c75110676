package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/internal/rawio"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	attemptTimeout = frame.HelloTimeout + time.Second
	minRedialDelay = 2 * time.Millisecond
	maxRedialDelay = 100 * time.Millisecond
	outageReport   = 5 * time.Second
)

// dialer finds an app's primary.
type dialer struct {
	addresses   []string
	told        bool   // the addresses are from the app's layout, and not from the user
	cluster     string // of the first node to welcome it
	term        uint64 // of the last
	log         *slog.Logger
	credentials secure.Credentials
	pin         Pin
}

func newDialer(addresses []string, options Options) (dialer, error) {
	for _, address := range addresses {
		if err := options.Credentials.Check(address); err != nil {
			return dialer{}, err
		}
	}
	return dialer{addresses: addresses, log: options.logger(), credentials: options.Credentials, pin: options.Pin}, nil
}

// connect tries every node at once, so that a silent one costs no time, until
// one welcomes it, one refuses for good, or ctx ends.
func (d *dialer) connect(ctx context.Context, hello frame.Hello) (*link, error) {
	var attempts sync.WaitGroup
	defer attempts.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes := make(chan outcome)
	hello.Term = max(hello.Term, d.term) // a relay passes on its sender's
	for node := range d.addresses {
		attempts.Go(func() { d.tryUntilWelcome(ctx, node, hello, outcomes) })
	}
	failures := make([]error, len(d.addresses))
	report := time.NewTicker(outageReport)
	defer report.Stop()
	for {
		select {
		case o := <-outcomes:
			if o.err == nil {
				return d.adopt(o.link)
			} else if frame.IsFinal(o.err) {
				return nil, o.err
			}
			if ctx.Err() == nil {
				failures[o.node] = o.err
			}
			// One node's bad certificate is no reason to give up on the other.
			if !slices.ContainsFunc(failures, func(err error) bool { return !secure.IsMismatch(err) }) {
				return nil, &frame.Refusal{Final: true, Reason: errors.Join(failures...).Error()}
			}
		case <-report.C:
			d.log.Warn("no primary yet; still trying", "channel", hello.Channel, "error", errors.Join(failures...))
		case <-ctx.Done():
			return nil, fmt.Errorf("no primary at %s: %w", strings.Join(d.addresses, ","), errors.Join(append(failures, context.Cause(ctx))...))
		}
	}
}

type outcome struct {
	node int
	link *link
	err  error
}

// tryUntilWelcome reports each attempt on a node. It stops at a welcome without
// waiting to be told, since another hello would displace the link that it has made.
func (d *dialer) tryUntilWelcome(ctx context.Context, node int, hello frame.Hello, outcomes chan<- outcome) {
	backoff := pace.Backoff{First: minRedialDelay, Longest: maxRedialDelay}
	for ended := ctx.Err(); ended == nil; ended = backoff.Wait(ctx) {
		l, err := d.attempt(ctx, d.addresses[node], hello)
		select {
		case outcomes <- outcome{node, l, err}:
		case <-ctx.Done():
			if l != nil {
				l.Close()
			}
		}
		if err == nil {
			return
		}
	}
}

func (d *dialer) adopt(l *link) (*link, error) {
	d.cluster = cmp.Or(d.cluster, l.welcome.Cluster)
	if d.cluster != l.welcome.Cluster {
		l.Close()
		return nil, &frame.Refusal{Final: true, Reason: fmt.Sprintf("%s is now served by another cluster, with other data", l.RemoteAddr())}
	}
	d.term = l.welcome.Term
	return l, nil
}

func (d *dialer) attempt(ctx context.Context, address string, hello frame.Hello) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { conn.Close() })
	if address == transport.WithHost(d.pin.Address) {
		hello.Cluster = d.pin.Cluster
	}
	l := new(link)
	l.frames, hello.Token = block.NewScanner(l, frame.MaxBytes), string(d.credentials.Token)
	if l.Conn, err = d.credentials.Encrypt(ctx, rawio.Wrap(conn), address); err == nil {
		err = l.greet(hello)
	}
	if !keep() {
		err = errors.New("no answer; is it a node's --listen address?")
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return l, nil
}

func (l *link) greet(hello frame.Hello) error {
	start := time.Now()
	defer func() { l.greetingTook = time.Since(start) }()
	if _, err := l.Write(hello.AppendTo(nil)); err != nil {
		return err
	}
	b, err := l.frames.Next()
	if err == nil {
		l.welcome, err = frame.ParseWelcome(b)
	}
	return err
}
