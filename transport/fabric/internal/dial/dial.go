// Package dial connects to a broker, for drivers whose libraries take a connection.
package dial

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/secure"
)

const hostTimeout = 10 * time.Second

// First tries an address's hosts in order, until greet succeeds on one. The
// connection is closed if greet fails, or if its context ends while it runs.
func First[T any](ctx context.Context, address fabric.Address, greet func(ctx context.Context, conn net.Conn, host string) (T, error)) (none T, _ error) {
	var failures []error
	for _, host := range address.Hosts {
		greeted, err := one(ctx, address, host, greet)
		if err == nil {
			return greeted, nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", host, err))
	}
	return none, errors.Join(failures...)
}

func one[T any](ctx context.Context, address fabric.Address, host string, greet func(context.Context, net.Conn, string) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithTimeout(ctx, hostTimeout)
	defer cancel()
	plain, err := new(net.Dialer).DialContext(ctx, "tcp", host)
	if err != nil {
		return none, err
	}
	conn, err := secure.Credentials{TLS: address.TLS}.Encrypt(ctx, plain, host)
	if err != nil {
		return none, err
	}
	keep := context.AfterFunc(ctx, func() { plain.Close() })
	greeted, err := greet(ctx, newBuffered(conn), host)
	if !keep() {
		err = context.Cause(ctx)
	}
	if err != nil {
		plain.Close()
		return none, err
	}
	return greeted, nil
}
