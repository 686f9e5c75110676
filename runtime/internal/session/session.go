// Package session serves a node's clients: senders, subscribers, callers, the
// node's own process, the other apps to which it subscribes, and its own app's other shards.
//
// A Server lasts as long as its node. It accepts connections and reads their hellos
// (greet.go). A Service lasts as long as the node is the primary. It puts what clients
// send into the batch under way (service.go), and holds every result until that batch's
// record is stable (results.go).
package session

import (
	"errors"
	"io"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/backpressure"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/secure"
)

// A client that reads slowly is sent no more while this much waits for it.
const clientBacklogBytes = 256 << 10

type phase int

const (
	greeting   phase = iota // its first frame has not come
	parked                  // its hello waits for this node to lead
	visiting                // it is another node, whose first frame waits for an answer
	confirming              // its welcome waits for a record to be stable
	dialling                // this node has sent the hello, to an upstream app or another shard
	inbound                 // messages come in, and acks go out
	outbound                // messages go out, and acks come in
	calling                 // requests come in, and replies go out
	closed
)

// session is one connection.
type session struct {
	*link.Link
	phase   phase
	hello   frame.Hello
	channel *engine.Channel
	dialer  *dialer // nil unless this node made the connection

	identity secure.Identity
	grant    secure.Grant

	// Visiting.
	answer link.Answer

	// Confirming.
	welcome   frame.Welcome
	unwelcome error // why it is to be refused instead

	// Inbound.
	source    string
	feed      backpressure.Feed
	batch     frame.Batch     // what is left of the last frame
	proof     frame.Proof     // to be stored once the watermark moves, unless it is zero
	stableAck engine.Position // yet to be sent, unless it is zero

	// Outbound.
	cursor     outbox.Cursor
	group      *engine.Group                // nil for a watcher, whose acks count for nothing
	wanted     func(transport.Message) bool // nil if all are
	lastLetter uint64                       // the sequence up to which dead letters have been sent or passed over

	// Calling.
	heldReplies []byte // frames that wait for their records to be stable
	awaited     int    // how many of its requests have been deferred
}

func (s *session) close() {
	if s.phase != closed {
		s.phase = closed
		s.Close()
	}
}

func (s *session) refuse(final bool, reason string) {
	if s.phase != closed {
		s.phase = closed
		s.Refuse(final, reason)
	}
}

// isAdmitted reports whether the session is a client that has been, or is about to be, welcomed.
func (s *session) isAdmitted() bool {
	return s.dialer == nil && s.phase >= confirming && s.phase != closed
}

// isFromShard reports whether the client says that it is another shard, which brings the app's messages to itself.
func (s *session) isFromShard() bool { return s.hello.Channel == builtin.RemoteChannel }

// sends reports whether the client asks to have handlers run.
func (s *session) sends() bool { return s.hello.Mode == frame.Send || s.hello.Mode == frame.Call }

// fail closes a session after an error, and tells the client if the fault is its own.
func (s *session) fail(err error, e *engine.Engine) {
	_, lost := errors.AsType[*link.ConnError](err)
	switch {
	case s.dialer != nil:
		s.dialer.failed(s, err)
		s.close()
	case lost, errors.Is(err, io.EOF), errors.Is(err, block.ErrShort):
		s.close()
	default:
		e.Complain("refused a malformed frame", "from", s.Remote(), "error", err)
		// A bad checksum may be the network's doing, and sending again cures that.
		s.refuse(!errors.Is(err, block.ErrChecksum), "malformed frame: "+err.Error())
	}
}
