package gateway

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

const beatInterval = time.Second

var errHeartbeatDue = errors.New("a heartbeat is due")

// entry is a message in a stream.
type entry struct {
	Position string `json:"position"`
	admin.Message
}

// gap comes before a message that does not follow the last.
type gap struct {
	Gap    string `json:"gap"`
	After  string `json:"after"`
	Missed uint64 `json:"missed,omitempty"`
}

// reader is one request's way through a channel. Its span is what is still to come.
type reader struct {
	span
	gateway *Gateway
	out     *stream
}

// read streams a channel, and takes nothing from it.
func (g *Gateway) read(w http.ResponseWriter, r *http.Request) error {
	c, err := g.channelOf(r)
	if err != nil {
		return err
	}
	wanted, err := spanOf(r)
	if err != nil {
		return err
	}
	if err := g.streams.take(); err != nil {
		return err
	}
	defer g.streams.give()
	reader := reader{wanted, g, newStream(w, r)}
	if wanted.follow {
		return reader.out.end(reader.followChannel(r.Context(), c))
	}
	return reader.out.end(c.listNow(r.Context(), wanted.after, reader.show))
}

func (r *reader) followChannel(ctx context.Context, c *channel) error {
	watcher, err := c.watch(ctx, r.after)
	if err != nil {
		return err
	}
	defer watcher.Close()
	for r.out.flush(); r.wantsMore(); r.out.flush() {
		// While the watcher seeks a primary, it wraps the cause and there is no
		// heartbeat. Silence sends the reader to the other node, which may have one.
		switch err := r.followUntilBeat(ctx, watcher); {
		case err == errHeartbeatDue: //nolint:errorlint // see above
			r.out.heartbeat()
		case !errors.Is(err, errHeartbeatDue):
			return err
		}
	}
	return nil
}

func (r *reader) followUntilBeat(ctx context.Context, watcher *client.Subscriber) error {
	ctx, cancel := context.WithTimeoutCause(ctx, beatInterval, errHeartbeatDue)
	defer cancel()
	for {
		m, err := watcher.Next(ctx)
		if err != nil || !r.show(m) {
			return err
		}
		if !watcher.Buffered() {
			r.out.flush()
		}
	}
}

// show writes a message, and reports whether more are wanted.
func (r *reader) show(m transport.Message) bool {
	if next := r.after.Seq + 1; r.after.Seq != 0 && m.Position.Seq != next {
		r.out.write("event", "gap", gap{frame.Discontinuity(r.after, m.Position), r.after.String(), max(m.Position.Seq, next) - next})
	}
	position := m.Position.String()
	r.out.write("id", position, entry{position, r.gateway.present(m)})
	r.after = m.Position
	r.limit--
	return r.wantsMore()
}

func (r *reader) wantsMore() bool { return r.limit > 0 && r.out.err == nil }

// present keeps the bytes of a message that does not decode, so that a stream can go on past it.
func (g *Gateway) present(m transport.Message) admin.Message {
	name, text, err := g.appendJSON(nil, m)
	if err != nil {
		return admin.Message{Type: name, TypeID: m.Type, Payload: m.Payload, Undecodable: err.Error()}
	}
	return admin.Message{Type: name, JSON: text}
}

// ack lets the app discard a channel's messages up to a position.
func (g *Gateway) ack(w http.ResponseWriter, r *http.Request) error {
	c, err := g.channelOf(r)
	if err != nil {
		return err
	}
	query, err := queryOf(r, "ack")
	if err != nil {
		return err
	} else if !query.Has("ack") {
		return refuse(http.StatusBadRequest, "add /MESSAGE to the path to send one, or ?ack=POSITION to ack")
	}
	upTo, err := parsePosition("ack", query.Get("ack"))
	if err != nil {
		return err
	}
	return g.manage(w, r, c, (*client.Manager).Ack, upTo)
}
