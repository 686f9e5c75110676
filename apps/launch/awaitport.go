package launch

import (
	"context"
	"net"
)

// AwaitPort waits until something listens at an address.
func AwaitPort(ctx context.Context, address string) error {
	return Await(ctx, address, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err == nil {
			conn.Close()
		}
		return err
	})
}
