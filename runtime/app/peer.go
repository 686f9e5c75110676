package app

import (
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/tandem-platform/tandem/transport"
)

// choosePeer returns the address that is given, or of two, the one that is not this node's. It asks no name
// server, since a container's name may not resolve until it is running.
func choosePeer(list, listen string) (string, error) {
	var addresses []string
	for text := range strings.SplitSeq(list, ",") {
		address, err := parseAddress(strings.TrimSpace(text))
		if err != nil {
			return "", err
		}
		addresses = append(addresses, address)
	}
	if len(addresses) == 1 {
		return addresses[0], nil
	}
	hostname, err := os.Hostname()
	if err != nil {
		return "", err
	}
	return otherOf(addresses, transport.WithHost(listen), hostname)
}

func otherOf(addresses []string, listen, hostname string) (string, error) {
	if len(addresses) != 2 {
		return "", fmt.Errorf("a pair has two nodes, not %d", len(addresses))
	}
	first := isOwn(addresses[0], listen, hostname)
	switch second := isOwn(addresses[1], listen, hostname); {
	case first && !second:
		return addresses[1], nil
	case second && !first:
		return addresses[0], nil
	}
	return "", fmt.Errorf("exactly one of the two must be this node's: its --listen, which is %s, or its host's name, which is %s, with that port", listen, hostname)
}

// isOwn takes shop-0.shop:7400 for the address of a host called shop-0.
func isOwn(address, listen, hostname string) bool {
	host, port, _ := net.SplitHostPort(address)
	_, ownPort, _ := net.SplitHostPort(listen)
	hasName := strings.HasPrefix(strings.ToLower(host)+".", strings.ToLower(hostname)+".")
	return address == listen || hasName && port == ownPort
}
