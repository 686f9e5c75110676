// Package kestrel serves queues in Kestrel's dialect of the memcache protocol: see docs/tandemq-kestrel.md.
//
// A connection has one goroutine, even while it waits for an item, and no buffer
// but a small one of its own unless a request or a reply is under way.
package kestrel

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/internal/lobby"
)

type server struct {
	frontend.Term
	began time.Time

	surveying sync.Mutex   // a survey is large, so there is one at a time
	unsent    atomic.Int64 // bytes of large replies that are being written

	connected, connections atomic.Int64
	gets, sets, stored     atomic.Int64
}

// Serve returns once ctx has ended, and it has closed the listener and its connections.
func Serve(ctx context.Context, listener net.Listener, term frontend.Term) {
	s := &server{Term: term, began: time.Now()}
	var serving sync.WaitGroup
	defer serving.Wait()
	defer listener.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { listener.Close() })
	for conn := range lobby.Arrivals(listener, term.Log) {
		if s.connected.Load() >= frontend.MaxConnections {
			turnAway(conn, fmt.Errorf("there may be %d connections", frontend.MaxConnections))
			continue
		}
		s.connected.Add(1)
		s.connections.Add(1)
		serving.Go(func() {
			newConnection(s, conn).serve(ctx)
			s.connected.Add(-1)
		})
	}
}
