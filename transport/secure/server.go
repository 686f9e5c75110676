package secure

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"
)

// Server holds the TLS settings and the tokens that protect a program's ports. A nil Server has no
// security: it lets every client do everything, and listens only on loopback.
type Server struct {
	flags    Flags
	log      *slog.Logger
	identity Identity
	keys     atomic.Pointer[keys]
	tokens   atomic.Pointer[[]accepted]

	// For the goroutine that reloads.
	pem      pemFiles
	hashes   string
	warnedAt time.Time

	complainedAt atomic.Int64
}

// accepted is a token in force.
type accepted struct {
	TokenEntry
	life   context.Context
	revoke context.CancelFunc
}

// Server reads the files that the flags name, and returns a [Server]. The server reads the files again
// each second until ctx ends, so certificates and tokens can change while it runs.
func (f *Flags) Server(ctx context.Context, log *slog.Logger) (*Server, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	s := &Server{flags: *f, log: log}
	if err := errors.Join(s.loadKeys(), s.loadTokens()); err != nil {
		return nil, err
	}
	s.identity = s.keys.Load().identity()
	if f.Cert != "" || f.TokenHashes != "" {
		go s.keepReloading(ctx)
	}
	return s, nil
}

// Identity returns the identity in the server's own certificate.
func (s *Server) Identity() Identity {
	if s == nil {
		return Identity{}
	}
	return s.identity
}

// Encrypts reports whether the server speaks TLS.
func (s *Server) Encrypts() bool { return s != nil && s.flags.Cert != "" }

// Authenticates reports whether clients need a credential.
func (s *Server) Authenticates() bool {
	return s != nil && (s.flags.TokenHashes != "" || s.Encrypts() && s.flags.CA != "")
}

// Grant returns what a client may do, from its certificate and its token together. It returns an error
// if they allow nothing, or are confined to channels. It does not block.
func (s *Server) Grant(client Identity, token Token) (Grant, error) {
	return s.GrantOn("", client, token)
}

// GrantOn is like [Server.Grant], for a client that wants one of an app's channels.
func (s *Server) GrantOn(channel string, client Identity, token Token) (Grant, error) {
	grant, err := s.Authenticate(client, token)
	if err = cmp.Or(err, grant.CheckChannel(channel)); err != nil {
		return Grant{}, err
	}
	return grant, nil
}

// Authenticate is like [Server.Grant], for a server that goes on to call [Grant.CheckChannel] itself.
func (s *Server) Authenticate(client Identity, token Token) (Grant, error) {
	if !s.Authenticates() {
		return Grant{Scopes: All}, nil
	}
	var grant Grant
	if client.Pair == s.identity.Pair {
		grant = Grant{Scopes: client.Scopes, Name: client.Name, channels: [2]Channels{client.Channels}}
	}
	switch {
	case token != "":
		found := s.find(token)
		if found == nil {
			return Grant{}, errors.New("the token is not known here, or has been revoked")
		}
		return Grant{grant.Scopes | found.Scopes, found.Name, [2]Channels{grant.channels[0], found.Channels}, found.life}, nil
	case grant.Scopes != 0:
		return grant, nil
	case client.Kind != "":
		return Grant{}, fmt.Errorf("a certificate for %s allows nothing here", client)
	}
	return Grant{}, errors.New("this needs a token, or a certificate from an authority that is trusted here")
}

// find takes the same time whichever token matches, or if none does.
func (s *Server) find(token Token) (found *accepted) {
	hash, all := token.hash(), *s.tokens.Load()
	for i := range all {
		if subtle.ConstantTimeCompare(hash[:], all[i].Hash[:]) == 1 {
			found = &all[i]
		}
	}
	return found
}
