package launch

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"time"
)

// Ports come from below the range of outgoing connections, any of which could
// otherwise take a node's port while it is down.
const (
	lowestPort  = 12000
	highestPort = 32000
)

// Loopback is the host of all that a group listens on.
const Loopback = "127.0.0.1"

// Address returns one free address, as Addresses does. If there is none, the group starts no more processes, and says why.
func (g *Group) Address() string {
	addresses, err := g.Addresses(1)
	if err != nil {
		g.noPort = err
		return ""
	}
	return addresses[0]
}

// Place returns free addresses for a node that a command runs.
func (g *Group) Place(command ...string) Place { return Place{g.Address(), g.Address(), command} }

// Addresses returns free loopback addresses. Until Close, the group holds the
// UDP port of each number, which keeps other groups from choosing it.
func (g *Group) Addresses(count int) (addresses []string, err error) {
	for attempts := 0; len(addresses) < count; attempts++ {
		if attempts > 1000+count {
			return nil, errors.Join(errors.New("found no free port"), err)
		}
		port := lowestPort + rand.IntN(highestPort-lowestPort)
		var claim *net.UDPConn
		if claim, err = net.ListenUDP("udp4", &net.UDPAddr{IP: net.ParseIP(Loopback), Port: port}); err != nil {
			continue
		}
		g.ports = append(g.ports, claim)
		if address := fmt.Sprint(Loopback, ":", port); !InUse(context.Background(), address) {
			addresses = append(addresses, address)
		}
	}
	return addresses, nil
}

// InUse reports whether something listens at an address. It dials instead of listening, because
// a process being started at this moment would share a listener, and keep it open a little after its Close.
func InUse(ctx context.Context, address string) bool {
	conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", address)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// AwaitPort waits until something listens at an address.
func AwaitPort(ctx context.Context, address string) error {
	return Until(ctx, "a listener at "+address, func() bool { return InUse(ctx, address) })
}
