package client

import (
	"context"
	"net"
	"testing"

	"github.com/tandem-platform/tandem/internal/frame"
)

// A second hello would end the first connection, and lose the acks that are written to it.
func TestAWelcomeEndsTheAttempts(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	answers := [][]byte{(&frame.Refusal{Reason: "not yet"}).AppendTo(nil), frame.Welcome{Cluster: "c"}.AppendTo(nil)}
	go func() {
		defer cancel()
		for _, answer := range answers {
			if conn, err := listener.Accept(); err == nil {
				defer conn.Close()
				_, _ = conn.Write(answer) // a failure shows in the outcomes
			}
		}
		if conn, err := listener.Accept(); err == nil {
			conn.Close()
		}
	}()

	d, outcomes := dialer{addresses: []string{listener.Addr().String()}}, make(chan outcome, len(answers))
	d.tryUntilWelcome(ctx, 0, frame.Hello{}, outcomes)
	if ctx.Err() != nil {
		t.Fatal("it dialled again after its welcome")
	}
	refused, welcomed := <-outcomes, <-outcomes
	if refused.err == nil || welcomed.err != nil {
		t.Fatalf("got the errors %v and %v, want a refusal and then none", refused.err, welcomed.err)
	}
	welcomed.link.Close()
}
