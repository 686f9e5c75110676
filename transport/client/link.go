package client

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/lobby"
	"github.com/tandem-platform/tandem/internal/pace"
)

// link is a connection that a primary has welcomed.
type link struct {
	net.Conn
	frames  *block.Scanner
	welcome frame.Welcome

	greetingTook time.Duration // from the hello to the welcome
}

// Read fails after a silence. A large frame may take longer, if it keeps coming.
func (l *link) Read(p []byte) (int, error) {
	if l.welcome.Cluster != "" {
		if err := l.SetReadDeadline(time.Now().Add(frame.Silence)); err != nil {
			return 0, err
		}
	}
	return l.Conn.Read(p)
}

// Close never waits, so a primary that has hung cannot delay a failover.
func (l *link) Close() error {
	lobby.HangUp(l.Conn)
	return nil
}

// next returns the next frame that is not a heartbeat. It tells h, unless that is nil, of the reasons that heartbeats give.
func (l *link) next(h *hold) (block.Block, error) {
	for {
		b, err := l.frames.Next()
		if err != nil || b.Kind() != frame.KindHeartbeat {
			return b, err
		}
		if reason := b.Body(); len(reason) > 0 && h != nil {
			h.note(string(reason))
		}
	}
}

// startWriting writes whatever take has gathered since the last write, so
// batches grow with the load and nothing ever waits for company. The link is
// closed by stop, or by the end of ctx.
func (l *link) startWriting(ctx context.Context, more pace.Signal, take func(frames []byte) []byte) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { l.Close() })
	var writer sync.WaitGroup
	writer.Go(func() {
		var frames []byte
		for {
			frames = take(frames[:0])
			if len(frames) > 0 {
				if _, err := l.Write(frames); err != nil {
					return // the reader learns of a failure too, and of any reason for it
				}
				continue
			}
			select {
			case <-more:
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		writer.Wait()
	}
}
