//go:build !linux

package kestrel

import "net"

// hasHungUp has only the read to go by, which has not shown it.
func hasHungUp(net.Conn) bool { return false }
