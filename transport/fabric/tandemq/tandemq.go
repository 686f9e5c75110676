// Package tandemq is the fabric's driver for tandemq's streams.
//
// The topic tandemq://HOST:PORT/NAME is the queue NAME, at the server's --http port. A
// publisher is one of the queue's producers, whose bookmark is its last position.
package tandemq

import (
	"errors"
	"strings"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/stream"
)

// attempts ride out a failover quietly. After them, the fabric logs the failure and starts again.
const attempts = 4

// Driver returns the driver for tandemq:// URLs.
func Driver() fabric.Driver { return fabric.Driver{Scheme: "tandemq", Open: open} }

// broker has one client for all its readers and writers, so each starts at the address that last worked.
type broker struct {
	client *stream.Client
	queue  string
}

func open(address fabric.Address) (fabric.Broker, error) {
	if strings.ContainsAny(address.Topic, `/\ `) {
		return nil, errors.New("a queue's name has no space or slash")
	}
	credentials := secure.Credentials{TLS: address.TLS, Token: secure.Token(address.Password), Insecure: true} // fabric.Parse has checked
	client, err := stream.New(strings.Join(address.Hosts, ","), stream.Options{Credentials: credentials, Attempts: attempts})
	return &broker{client, address.Topic}, err
}
