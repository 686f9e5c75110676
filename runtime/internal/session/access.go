package session

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/request"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/secure"
)

var errRevoked = errors.New("the token has been revoked")

// authorizeNode lets in only a node of this pair's name: the peer, or one at the other site. No token will do.
func (srv *Server) authorizeNode(s *session) error {
	security := srv.config.Security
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

// authorizeClient comes before anything that would tell a stranger about the model.
func (srv *Server) authorizeClient(s *session) (err error) {
	deadLetters := s.hello.Channel == transport.DeadLetters
	token := secure.Token(s.hello.Token)
	s.hello.Token = ""
	if s.hello.Mode == frame.Subscribe && !deadLetters && slices.ContainsFunc(srv.config.Downstreams, s.identity.IsNodeOf) {
		return nil
	}
	s.grant, err = srv.config.Security.Grant(s.identity, token)
	if err != nil {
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
	case request.OnlyReads(s.channel, q):
		return s.grant.Check(secure.Read)
	}
	return s.grant.Check(secure.Write)
}

func (srv *Server) turnAway(s *session, why error) {
	srv.config.Security.Refused(s.Remote(), why)
	s.refuse(true, why.Error())
}
