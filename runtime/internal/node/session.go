package node

import (
	"errors"
	"io"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/frame"
	"github.com/tandem-platform/tandem/transport/secure"
)

type phase int

const (
	greeting   phase = iota // its first frame has not come
	parked                  // its hello waits for this node to lead
	joining                 // it is the peer, and its offer waits for an answer
	confirming              // its welcome waits for a record to be stable
	dialling                // this node has sent the hello, to an upstream app
	inbound                 // messages come in, and acks go out
	outbound                // messages go out, and acks come in
	calling                 // requests come in, and replies go out
	closed
)

// session is a connection other than an established one to the peer.
type session struct {
	*link
	phase   phase
	hello   frame.Hello
	join    join
	channel *engine.Channel

	identity secure.Identity
	grant    secure.Grant

	welcome       frame.Welcome
	welcomeRecord uint64
	unwelcome     error // why it is to be refused instead

	// Inbound.
	source   string
	upstream *upstream   // nil for a sender that dialled this node
	batch    frame.Batch // what is left of the last frame
	receipts ring.Queue[receipt]

	// Outbound.
	cursor     outbox.Cursor
	group      *engine.Group                // nil for an onlooker
	wanted     func(transport.Message) bool // nil if all are
	lastLetter uint64                       // the sequence up to which dead letters have been sent or passed over

	// Calling.
	replies heldReplies
}

// receipt says that the messages up to last may be acked once a record is stable.
type receipt struct {
	record uint64
	last   engine.Position
}

func (s *session) close() {
	if s.phase != closed {
		s.phase = closed
		s.link.close()
	}
}

func (s *session) refuse(final bool, reason string) {
	s.out = (&frame.Refusal{Final: final, Reason: reason}).AppendTo(s.out)
	s.close()
}

// endSession closes a session that has failed, telling the client if the fault is its own.
func (n *Node) endSession(s *session, err error) {
	var lost *ConnError
	switch {
	case s.upstream != nil:
		s.upstream.failed(s, err, n.now)
		s.close()
	case errors.Is(err, io.EOF), errors.Is(err, block.ErrShort), errors.As(err, &lost):
		s.close()
	default:
		n.engine.Complain("refused a malformed frame", "from", s.conn.Remote(), "error", err)
		// A bad checksum may be the network's doing, and sending again cures that.
		s.refuse(!errors.Is(err, block.ErrChecksum), "malformed frame: "+err.Error())
	}
}

// ConnError is what a Conn returns when its connection has failed.
type ConnError struct{ Err error }

func (e *ConnError) Error() string { return e.Err.Error() }
func (e *ConnError) Unwrap() error { return e.Err }

// dropClients sends the clients of a node that has stopped leading to look for the primary.
func (n *Node) dropClients() {
	for _, s := range n.sessions {
		if s.upstream != nil {
			s.close()
		} else if s.phase >= confirming && s.phase != closed {
			s.refuse(false, "this node is no longer the primary")
		}
	}
}
