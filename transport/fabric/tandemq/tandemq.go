// Package tandemq is the fabric's driver for tandemq's streams.
//
// The topic tandemq://HOST:PORT/NAME is the queue NAME, at the server's --http port. A
// publisher is one of the queue's producers, whose bookmark is its last position.
package tandemq

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/stream"
)

// attempts is enough tries to last through a failover. After that many, the fabric logs the failure and starts again.
const attempts = 4

// Driver returns the driver for tandemq:// URLs.
func Driver() fabric.Driver { return fabric.Driver{Scheme: "tandemq", Open: open} }

// broker has one client for all its readers and writers, so each starts at the address that last worked.
type broker struct {
	client *stream.Client
	queue  string

	addresses   string
	credentials secure.Credentials
}

func open(address fabric.Address) (fabric.Broker, error) {
	if strings.ContainsAny(address.Topic, `/\ `) {
		return nil, errors.New("a queue's name has no space or slash")
	}
	b := &broker{queue: address.Topic, addresses: strings.Join(address.Hosts, ",")}
	b.credentials = secure.Credentials{TLS: address.TLS, Token: secure.Token(address.Password), Insecure: true} // fabric.Parse has checked
	var err error
	b.client, err = stream.New(b.addresses, stream.Options{Credentials: b.credentials, Attempts: attempts})
	return b, err
}

// denied marks the server's refusal of a scope, whose text names it.
func denied(err error) error {
	if errors.Is(err, stream.ErrForbidden) {
		return fmt.Errorf("%w: %w", fabric.ErrDenied, err)
	}
	return err
}

// Connect returns a new client of a topic's server, with the URL's credentials, and the name of its
// queue. It is for a program that needs more than one queue. It returns false for another driver's topic.
func Connect(topic *fabric.Topic, options stream.Options) (client *stream.Client, queue string, ok bool) {
	b, ok := topic.Broker.(*broker)
	if !ok {
		return nil, "", false
	}
	options.Credentials = b.credentials
	client, _ = stream.New(b.addresses, options) // it cannot fail, since open took the same addresses
	return client, b.queue, true
}
