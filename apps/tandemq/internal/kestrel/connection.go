package kestrel

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/internal/lobby"
	"github.com/tandem-platform/tandem/runtime/version"
	"github.com/tandem-platform/tandem/transport/secure"
)

// Past this many bytes of large replies that clients have yet to read, the next must be read with shortPatience.
const maxUnsentBytes = 32 << 20

// connection is one client. It runs each command to its end before it starts the next.
type connection struct {
	*server
	conn  net.Conn
	name  string // for monitoring
	grant secure.Grant
	in    input
	open  map[string]openItem // by the queue's name
	woken chan struct{}       // made for the first wait
}

func newConnection(s *server, conn net.Conn) *connection {
	return &connection{server: s, conn: conn, open: map[string]openItem{}, name: "kestrel " + conn.RemoteAddr().String(), in: input{conn: conn, slot: lobby.SlotOf(conn)}}
}

func (c *connection) serve(ctx context.Context) {
	defer context.AfterFunc(ctx, func() { lobby.HangUp(c.conn) })()
	err := c.admit()
	for err == nil {
		var line string
		c.in.mayMakeWay = len(c.open) == 0
		if line, err = c.in.line(); err == nil {
			err = c.obey(ctx, line)
		}
	}
	c.in.release()
	// This comes first, so a client that sees the end finds its item back. It fails
	// only if the queue has gone, or the term has; and the next primary does the same.
	for name := range c.open {
		_ = c.abort(name)
	}
	if !errors.Is(err, errGone) {
		refuse(c.conn, err)
	}
	c.conn.Close()
}

// admit goes by the client's certificate, since the protocol has no login.
func (c *connection) admit() (err error) {
	if c.grant, err = c.Security.Grant(secure.IdentityOn(c.conn), ""); err != nil {
		c.Security.Refused(c.name, err)
		return mistake("this port needs a client's certificate, with scopes for this server")
	}
	return nil
}

func (c *connection) obey(ctx context.Context, line string) error {
	r, err := parse(line)
	if err != nil {
		return err
	} else if err := c.grant.Check(r.needs()); err != nil {
		c.Security.Refused(c.name, err)
		return mistake(err.Error())
	}
	switch r.verb {
	case "set":
		return c.set(ctx, &r)
	case "get", "gets":
		return c.get(ctx, &r)
	case "delete":
		return c.confirm(&r, "DELETED\r\n", c.applyTo(r.queue, (*queue.Queue).Delete))
	case "flush":
		return c.confirm(&r, "END\r\n", c.applyTo(r.queue, (*queue.Queue).Purge))
	case "flush_all":
		return c.confirm(&r, "Flushed all queues.\r\n", c.flushAll())
	case "flush_expired", "flush_all_expired":
		return c.flushExpired(r.queue)
	case "stats":
		return c.report(c.appendStats)
	case "dump_stats":
		return c.report(appendDump)
	case "version":
		return c.confirm(&r, "VERSION "+version.Tandem()+"\r\n", nil)
	}
	return errGone
}

// confirm replies to a command, unless it has failed or wants none.
func (c *connection) confirm(r *request, reply string, failure error) error {
	if failure != nil || r.noReply {
		return failure
	}
	return c.write([]byte(reply))
}

func (c *connection) write(reply []byte) error {
	limit := ioTimeout
	if size := int64(len(reply)); size > bufferBytes {
		if c.unsent.Add(size) > maxUnsentBytes {
			limit = shortPatience
		}
		defer c.unsent.Add(-size)
	}
	_ = c.conn.SetWriteDeadline(time.Now().Add(limit)) // if it is closed, so is the write
	if _, err := c.conn.Write(reply); err != nil {
		return errGone
	}
	return nil
}
