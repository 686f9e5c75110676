package lobby_test

import (
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tandem-platform/tandem/internal/lobby"
)

type conn struct {
	net.Conn
	closedAt time.Time
}

func (c *conn) Close() error {
	c.closedAt = time.Now()
	return nil
}

func TestTheOldestMakesWayAfterItsGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l lobby.Lobby
		conns, start := make([]conn, 4), time.Now()
		l.Enter(&conns[0])
		l.Leave(&conns[0])
		for i := 1; i < len(conns); i++ {
			l.MakeRoom(2)
			l.Enter(&conns[i])
		}
		for i, want := range []time.Time{{}, start.Add(250 * time.Millisecond), {}, {}} {
			if !conns[i].closedAt.Equal(want) {
				t.Errorf("connection %d was closed at %v, want %v", i, conns[i].closedAt, want)
			}
		}
	})
}
