package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	maxSessions  = 4096 // of clients that have been let in
	maxGreeting  = 1024 // of connections that have yet to say who they are
	helloTimeout = 5 * time.Second
)

// Config says whom a Server lets in, and which apps it subscribes to.
type Config struct {
	Network     link.Network
	Security    *secure.Server // nil for none
	Downstreams []string       // the pairs whose nodes may subscribe
	Upstreams   []Upstream

	// Nodes takes the first frame of a connection from the peer or the other site, by its kind.
	Nodes map[block.Kind]func(first block.Block) (link.Answer, error)
}

// Server holds a node's connections, but for those that the peer or the other site has taken over.
type Server struct {
	env       *env.Env
	engine    *engine.Engine
	config    Config
	sessions  []*session
	upstreams []*upstream // one for each shard of each of Config.Upstreams
}

// NewServer returns a Server with no connections.
func NewServer(e *env.Env, app *engine.Engine, config Config) (*Server, error) {
	srv := &Server{env: e, engine: app, config: config}
	return srv, srv.addUpstreams()
}

// Greet accepts new connections, and takes each as far as waiting for its welcome.
func (srv *Server) Greet() {
	srv.sessions = slices.DeleteFunc(srv.sessions, func(s *session) bool { return s.phase == closed })
	srv.acceptSome()
	var silent, unfinished int
	for _, s := range srv.sessions {
		bytes, _ := s.Unfinished()
		unfinished += bytes
		if s.phase <= confirming {
			srv.readGreeting(s)
		}
		switch {
		case s.phase == visiting:
			if s.answer(s.Link) {
				s.phase = closed // the link is no longer the Server's
			}
		case s.phase == parked && s.Silence() > frame.HelloTimeout:
			s.refuse(false, "this node is not the primary, or is too busy")
		case s.phase == greeting && s.Silence() > helloTimeout:
			s.refuse(false, "no hello came")
		case s.phase == greeting:
			silent++
		case s.phase != closed && s.grant.Revoked():
			srv.turnAway(s, errRevoked)
		}
	}
	srv.evictSilent(silent - maxGreeting)
	srv.evictUnfinished(unfinished - maxUnfinishedBytes)
}

// acceptSome leaves the rest of a flood for later steps.
func (srv *Server) acceptSome() {
	const perStep = 128
	for range perStep {
		conn, identity := srv.config.Network.Accept()
		if conn == nil {
			return
		}
		srv.sessions = append(srv.sessions, &session{Link: link.New(srv.env, conn), identity: identity})
	}
	srv.env.WakeNow()
}

// evictSilent hangs up on the oldest. Refusing the newest would let silent
// connections keep out clients and the peer.
func (srv *Server) evictSilent(count int) {
	for i := 0; count > 0; i++ {
		if s := srv.sessions[i]; s.phase == greeting {
			s.refuse(false, "too many connections have yet to send a hello")
			count--
		}
	}
}

// readGreeting reads the first frame, and after that watches for a hang-up.
func (srv *Server) readGreeting(s *session) {
	b, err := s.Next()
	switch {
	case err != nil, b == nil:
	case s.phase != greeting:
		err = frame.Unexpected(b)
	case srv.config.Nodes[b.Kind()] != nil:
		err = srv.greetNode(s, b)
	default:
		err = srv.greetClient(s, b)
	}
	if err != nil {
		s.fail(err, srv.engine)
	}
}

func (srv *Server) greetNode(s *session, first block.Block) (err error) {
	if refusal := srv.authorizeNode(s); refusal != nil {
		srv.turnAway(s, refusal)
		return nil
	}
	s.phase = visiting
	s.Keep(false)
	s.answer, err = srv.config.Nodes[first.Kind()](first)
	return err
}

func (srv *Server) greetClient(s *session, first block.Block) (err error) {
	s.hello, err = frame.ParseHello(first)
	if err != nil {
		return err
	}
	switch refusal := srv.authorizeClient(s); {
	case refusal != nil:
		srv.turnAway(s, refusal)
	case srv.isFull():
		s.refuse(false, fmt.Sprintf("this node has its limit of %d connections", maxSessions))
	case !s.Keep(true):
		srv.engine.Complain("refused a client, for want of open files; raise the limit, as with ulimit -n", "from", s.Remote())
		s.refuse(false, "this node has all the connections that its limit on open files allows")
	default:
		s.phase = parked
		srv.checkChannel(s)
	}
	return nil
}

func (srv *Server) isFull() bool {
	if len(srv.sessions) <= maxSessions {
		return false
	}
	admitted := 0
	for _, s := range srv.sessions {
		if s.phase != greeting && s.phase != closed {
			admitted++
		}
	}
	return admitted >= maxSessions
}

// channelOf returns the channel that a client asks for, or nil.
func (srv *Server) channelOf(s *session) *engine.Channel {
	if s.isFromShard() {
		return srv.engine.Self.Remote
	}
	return srv.engine.Channels.Named(s.hello.Channel)
}

func (srv *Server) checkChannel(s *session) {
	c := srv.channelOf(s)
	switch {
	case c == nil:
		s.refuse(true, fmt.Sprintf("model %s has no channel %q", srv.engine.Model().Name, s.hello.Channel))
	case s.hello.Model != c.Model && (s.hello.Model != "" || !c.IsDeadLetters()):
		s.refuse(true, fmt.Sprintf("channel %s here belongs to model %s, not %q", c.Name, c.Model, s.hello.Model))
	default:
		if err := srv.checkDirection(s, c); err != nil {
			s.refuse(true, err.Error())
		}
	}
}

// dismiss hangs up on the pairs that this node has dialled, and on the admitted clients that match, telling those why.
func (srv *Server) dismiss(why string, matches func(*session) bool) {
	for _, s := range srv.sessions {
		if s.dialer != nil {
			s.close()
		} else if s.isAdmitted() && matches(s) {
			s.refuse(false, why)
		}
	}
}

// Connections counts the open connections.
func (srv *Server) Connections() (c admin.Connections) {
	for _, s := range srv.sessions {
		switch {
		case s.phase == closed:
		case s.phase < inbound:
			c.Pending++
		case s.dialer != nil:
			c.Upstreams++
		case s.phase == inbound:
			c.Senders++
		case s.phase == outbound:
			c.Subscribers++
		default:
			c.Callers++
		}
	}
	return c
}

// HangUp closes every connection.
func (srv *Server) HangUp() {
	for _, s := range srv.sessions {
		s.close()
	}
	srv.sessions = nil
}
