package up

import (
	"context"
	"fmt"
	"net"
	"strconv"

	"github.com/tandem-platform/tandem/apps/tandem/internal/topology"
	"github.com/tandem-platform/tandem/internal/launch"
)

// place returns the addresses of each app's nodes. It runs before any node does, so that
// another program on one of the ports is never taken for a node.
func place(ctx context.Context, group *launch.Group, declared []topology.App) ([][]string, error) {
	// The fixed ports are held meanwhile, so that none of them is chosen for another app.
	var held []net.Listener
	defer func() {
		for _, listener := range held {
			listener.Close()
		}
	}()
	addresses := make([][]string, len(declared))
	for i, a := range declared {
		for _, port := range a.Ports() {
			address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
			if err != nil {
				return nil, explain(a, fmt.Errorf("port %d is not free; stop what is using it, or give the app another port: %w", port, err))
			}
			held, addresses[i] = append(held, listener), append(addresses[i], address)
		}
	}
	for i, a := range declared {
		chosen, err := group.Addresses(3*a.Nodes() - len(addresses[i]))
		if err != nil {
			return nil, err
		}
		addresses[i] = append(addresses[i], chosen...)
	}
	return addresses, nil
}
