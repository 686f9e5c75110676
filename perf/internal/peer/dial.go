package peer

import (
	"context"
	"net"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/rawio"
)

// Dial connects to a process that may still be starting, until ctx ends.
// The connection has the same fast path as those of Tandem's own client.
func Dial(ctx context.Context, address string) (conn net.Conn, err error) {
	err = launch.Await(ctx, address, func(ctx context.Context) error {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", address)
		return err
	})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	return rawio.Wrap(conn), nil
}
