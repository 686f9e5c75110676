// Package slowlink is a TCP proxy on loopback that carries only so many bytes a second, for tests.
package slowlink

import (
	"context"
	"net"
	"testing"

	"golang.org/x/time/rate"

	"github.com/tandem-platform/tandem/internal/testkit"
)

const pieceBytes = 4 << 10

// Start returns the address of a proxy to target, which lasts as long as the test. The rate is for each connection, each way.
func Start(t testing.TB, target string, bytesPerSecond int) string {
	ctx := t.Context()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := new(net.Dialer).DialContext(ctx, "tcp", target)
			if err != nil {
				near.Close()
				continue
			}
			context.AfterFunc(ctx, func() { near.Close() })
			go carry(ctx, near, far, bytesPerSecond)
			go carry(ctx, far, near, bytesPerSecond)
		}
	}()
	return listener.Addr().String()
}

func carry(ctx context.Context, from, to net.Conn, bytesPerSecond int) {
	defer to.Close()
	limiter := rate.NewLimiter(rate.Limit(bytesPerSecond), pieceBytes)
	piece := make([]byte, pieceBytes)
	for {
		n, err := from.Read(piece)
		if err != nil || limiter.WaitN(ctx, n) != nil {
			return
		}
		if _, err := to.Write(piece[:n]); err != nil {
			return
		}
	}
}
