package lobby

import (
	"errors"
	"iter"
	"log/slog"
	"net"
	"time"
)

// Arrivals yields each connection until the listener is closed. It rides out other failures, such as a lack of descriptors.
func Arrivals(listener net.Listener, log *slog.Logger) iter.Seq[net.Conn] {
	const retryDelay = 50 * time.Millisecond
	return func(yield func(net.Conn) bool) {
		for failing := false; ; {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) || err == nil && !yield(conn) {
				return
			} else if err != nil && !failing {
				log.Warn("cannot accept connections, and will keep trying", "error", err)
			}
			if failing = err != nil; failing {
				time.Sleep(retryDelay)
			}
		}
	}
}
