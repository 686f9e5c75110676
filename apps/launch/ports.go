package launch

import (
	"errors"
	"math/rand/v2"
	"net"
)

// Ports come from below the range of outgoing connections, any of which could
// otherwise take a node's port while it is down.
const (
	lowestPort  = 12000
	highestPort = 32000
)

// Addresses returns free loopback addresses. Until Close, the group holds the
// UDP port of each number, which keeps other groups from choosing it.
func (g *Group) Addresses(count int) (addresses []string, err error) {
	loopback := net.IPv4(127, 0, 0, 1)
	for attempts := 0; len(addresses) < count; attempts++ {
		if attempts > 1000+count {
			return nil, errors.Join(errors.New("found no free port"), err)
		}
		port := lowestPort + rand.IntN(highestPort-lowestPort)
		var claim *net.UDPConn
		if claim, err = net.ListenUDP("udp4", &net.UDPAddr{IP: loopback, Port: port}); err != nil {
			continue
		}
		g.ports = append(g.ports, claim)
		if address := (&net.TCPAddr{IP: loopback, Port: port}); isFree(address) {
			addresses = append(addresses, address.String())
		}
	}
	return addresses, nil
}

// isFree dials instead of listening, because a process being started at this
// moment would share a listener, and keep it open a little after its Close.
func isFree(address *net.TCPAddr) bool {
	conn, err := net.DialTCP("tcp4", nil, address)
	if err == nil {
		conn.Close()
	}
	return err != nil
}
