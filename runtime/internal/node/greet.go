package node

import (
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/transport/frame"
)

const (
	maxSessions  = 4096 // of clients that have been let in
	maxGreeting  = 1024 // of connections that have yet to say who they are
	helloTimeout = 5 * time.Second
)

// greet takes new connections as far as being welcomed.
func (n *Node) greet() {
	n.sessions = slices.DeleteFunc(n.sessions, func(s *session) bool { return s.phase == closed })
	n.acceptSome()
	silent := 0
	for _, s := range n.sessions {
		if s.phase <= confirming {
			n.readGreeting(s)
		}
		switch {
		case s.phase == joining:
			n.answerJoin(s)
		case s.phase == parked && n.now-s.heardAt > frame.Patience:
			s.refuse(false, "this node is not the primary, or is too busy")
		case s.phase == greeting && n.now-s.heardAt > helloTimeout:
			s.refuse(false, "no hello came")
		case s.phase == greeting:
			silent++
		case s.phase != closed && s.grant.Revoked():
			n.turnAway(s, errRevoked)
		}
	}
	n.evictSilent(silent - maxGreeting)
}

// acceptSome leaves the rest of a flood for later steps.
func (n *Node) acceptSome() {
	const perStep = 128
	for range perStep {
		conn, identity := n.world.Network.Accept()
		if conn == nil {
			return
		}
		n.sessions = append(n.sessions, &session{link: newLink(conn, n.now), identity: identity})
	}
	n.wait = 0
}

// evictSilent hangs up on the oldest. Refusing the newest would let silent
// connections keep out clients and the peer.
func (n *Node) evictSilent(count int) {
	for i := 0; count > 0; i++ {
		if s := n.sessions[i]; s.phase == greeting {
			s.refuse(false, "too many connections have yet to send a hello")
			count--
		}
	}
}

// readGreeting reads the first frame, and after that watches for a hang-up.
func (n *Node) readGreeting(s *session) {
	b, err := s.next(n.now)
	switch {
	case err != nil, b == nil:
	case s.phase != greeting:
		err = frame.Unexpected(b)
	case b.Kind() == kindJoin:
		err = n.takeJoin(s, b)
	case b.Kind() == kindSiteHello:
		err = n.takeSiteHello(s, b)
	default:
		err = n.takeHello(s, b)
	}
	if err != nil {
		n.endSession(s, err)
	}
}

func (n *Node) takeJoin(s *session, b block.Block) (err error) {
	if refusal := n.authorizeJoin(s); refusal != nil {
		n.turnAway(s, refusal)
		return nil
	}
	s.join, err = parseJoin(b)
	s.phase = joining
	return err
}

func (n *Node) takeHello(s *session, b block.Block) (err error) {
	if s.hello, err = frame.ParseHello(b); err != nil {
		return err
	}
	if refusal := n.authorizeHello(s); refusal != nil {
		n.turnAway(s, refusal)
	} else if n.isFull() {
		s.refuse(false, fmt.Sprintf("this node has its limit of %d connections", maxSessions))
	} else {
		s.phase = parked
		n.checkHello(s)
	}
	return nil
}

func (n *Node) isFull() bool {
	if len(n.sessions) <= maxSessions {
		return false
	}
	admitted := 0
	for _, s := range n.sessions {
		if s.phase != greeting && s.phase != closed {
			admitted++
		}
	}
	return admitted >= maxSessions
}

func (n *Node) checkHello(s *session) {
	sends := s.hello.Mode == frame.Send || s.hello.Mode == frame.Call
	switch s.channel = n.engine.Channel(s.hello.Channel); {
	case s.channel == nil:
		s.refuse(true, fmt.Sprintf("model %s has no channel %q", n.engine.Model(), s.hello.Channel))
	case s.hello.Model != s.channel.Model && (s.hello.Model != "" || !s.channel.IsDeadLetters()):
		s.refuse(true, fmt.Sprintf("channel %s here belongs to model %s, not %q", s.channel.Name, s.channel.Model, s.hello.Model))
	case sends && s.channel.IsDeadLetters():
		s.refuse(true, "only the app itself sends dead letters")
	case sends && slices.ContainsFunc(n.upstreams, func(u *upstream) bool { return u.Channel == s.channel.Name }):
		s.refuse(true, fmt.Sprintf("channel %s comes from another app, by --subscribe, and from nobody else", s.channel.Name))
	}
}
