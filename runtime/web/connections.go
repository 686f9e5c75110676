package web

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/tandem-platform/tandem/internal/lobby"
)

type slotKey struct{}

func withSlot(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, slotKey{}, lobby.SlotOf(conn))
}

// slotOf returns the place of a request's connection in the process's budget of open files, or nil.
func slotOf(r *http.Request) *lobby.Slot {
	slot, _ := r.Context().Value(slotKey{}).(*lobby.Slot)
	return slot
}

// idleAfter lets a connection make way for another while the server waits for a body that its handler did not read.
func idleAfter(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r)
		if r.ContentLength != 0 {
			slotOf(r).Idle()
		}
	})
}

// limitConnections tells the process's budget which connections are idle, and holds one port to its own limit.
// At that limit, a newcomer takes the place of the connection that has been longest without a request,
// or else of the one that has been longest in sending a body.
func limitConnections(limit int64) func(net.Conn, http.ConnState) {
	var open atomic.Int64
	var idle lobby.Lobby
	return func(conn net.Conn, state http.ConnState) {
		idle.Leave(conn)
		slot := lobby.SlotOf(conn)
		switch state {
		case http.StateNew:
			if open.Add(1) > limit && !idle.Evict() && !slot.EvictNeighbour() {
				lobby.HangUp(conn)
				return
			}
			fallthrough
		case http.StateIdle:
			idle.Enter(conn)
			slot.Idle()
		case http.StateActive:
			slot.Busy()
		case http.StateClosed, http.StateHijacked:
			slot.Busy()
			open.Add(-1)
		}
	}
}
