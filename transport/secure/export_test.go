package secure

import "net"

// Evict has a listener from Server.Listen make room, and reports whether that closed a connection.
func Evict(l net.Listener) bool { return l.(*listener).shaking.Evict() }
