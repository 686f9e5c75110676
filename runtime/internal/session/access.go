package session

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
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
	if s.isFromShard() {
		return srv.authorizeNode(s)
	}
	if from := srv.callingApp(s); from != "" {
		s.grant = secure.Grant{Scopes: secure.Read | secure.Write, Name: from}
		return nil
	}
	s.grant, err = srv.config.Security.GrantOn(s.hello.Channel, s.identity, token)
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

// callingApp returns the app for which the model keeps a channel, if the client is that app, come to make calls. With no TLS, it takes the client's word.
func (srv *Server) callingApp(s *session) string {
	c := srv.engine.Channels.Named(s.hello.Channel)
	if c == nil || c.From == "" || s.hello.Mode != frame.Call || s.hello.Name != frame.AppPrefix+c.From {
		return ""
	}
	if srv.config.Security.Authenticates() && !s.identity.IsNodeOf(c.From) {
		return ""
	}
	return c.From
}

// checkDirection returns an error if the model does not let a client use a channel as it asks to. No scope overrides that.
func (srv *Server) checkDirection(s *session, c *engine.Channel) error {
	switch {
	case c.IsInternal() && (s.hello.Mode != frame.Send || s.hello.Member.Count < 2):
		return fmt.Errorf("channel %s is only for the app's own shards", c.Name)
	case !s.sends() && c.Direction == model.In:
		return fmt.Errorf("channel %s only comes in to this app, so there is nothing to read", c.Name)
	case !s.sends():
	case c.IsDeadLetters():
		return errors.New("only the app itself sends dead letters")
	case c.Direction == model.Out:
		return fmt.Errorf("only the app itself sends on channel %s", c.Name)
	case c.From != "" && srv.callingApp(s) == "":
		return fmt.Errorf("channel %s comes only from the nodes of the pair %s, by --subscribe or --call", c.Name, c.From)
	case slices.ContainsFunc(srv.config.Upstreams, func(u Upstream) bool { return u.Channel == c.Name }):
		return fmt.Errorf("channel %s comes from another app, by --subscribe, and from nobody else", c.Name)
	}
	return nil
}

// requesterOf lets only one of the app's own nodes, as its HTTP port is, speak for another caller.
func (srv *Server) requesterOf(s *session, q *frame.Request) frame.Requester {
	requester := q.Requester
	if requester.Name == "" || !s.identity.IsNodeOf(srv.config.Security.Identity().Pair) {
		requester.Name = s.grant.Name
	}
	return requester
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
