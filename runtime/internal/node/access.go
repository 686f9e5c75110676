package node

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/frame"
	"github.com/tandem-platform/tandem/transport/secure"
)

var errRevoked = errors.New("the token has been revoked")

// authorizeJoin lets only the pair's other node be its peer. No token will do.
func (n *Node) authorizeJoin(s *session) error {
	security := n.config.Security
	if pair := security.Identity().Pair; security.Authenticates() && !s.identity.IsNodeOf(pair) {
		return fmt.Errorf("only a node of the pair %s may join it, and this has %s", pair, describe(s.identity))
	}
	return nil
}

func describe(identity secure.Identity) string {
	if identity.Kind == "" {
		return "no certificate that is trusted here"
	}
	return "a certificate for " + identity.String()
}

// authorizeHello comes before anything that would tell a stranger about the model.
func (n *Node) authorizeHello(s *session) (err error) {
	token, deadLetters := secure.Token(s.hello.Token), s.hello.Channel == transport.DeadLetters
	s.hello.Token = ""
	if s.hello.Mode == frame.Subscribe && !deadLetters && slices.ContainsFunc(n.config.Downstreams, s.identity.IsNodeOf) {
		return nil
	}
	if s.grant, err = n.config.Security.Grant(s.identity, token); err != nil {
		if s.identity.Kind == secure.KindNode && s.hello.Mode == frame.Subscribe {
			err = fmt.Errorf("%w; to let it subscribe, give these nodes --downstream %s", err, s.identity.Pair)
		}
		return err
	}
	s.grant.Scopes &^= secure.Scopes(s.hello.Without)
	switch mode := s.hello.Mode; {
	case deadLetters:
		return s.grant.Check(secure.Admin)
	case mode == frame.Send, mode == frame.Subscribe:
		return s.grant.Check(secure.Write)
	case mode != frame.Watch && s.grant.Scopes.Has(secure.Write):
		return nil // each request is checked too
	}
	return s.grant.Check(secure.Read)
}

func (s *session) authorizeRequest(q *frame.Request) error {
	switch {
	case s.channel.IsDeadLetters():
		return s.grant.Check(secure.Admin)
	case s.channel.OnlyReads(q):
		return s.grant.Check(secure.Read)
	}
	return s.grant.Check(secure.Write)
}

func (n *Node) turnAway(s *session, why error) {
	n.config.Security.Refused(s.conn.Remote(), why)
	s.refuse(true, why.Error())
}
