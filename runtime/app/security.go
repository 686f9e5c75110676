package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strings"

	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/secure"
)

// checkSecurity allows mutual TLS or nothing. A node's certificate is how its
// peer, its witness and its own HTTP gateway tell it from a client.
func (o *options) checkSecurity() error {
	switch s := o.security; {
	case s.Cert != "" && s.Key != "" && s.CA != "":
		return nil
	case s.Cert != "" || s.Key != "" || s.CA != "":
		return errors.New("a node needs --tls-cert, --tls-key and --tls-ca together")
	case s.TokenHashes != "":
		return errors.New(`--token-hashes needs --tls-cert, --tls-key and --tls-ca, or anybody could join as the peer; "tandem certs" makes them`)
	}
	return nil
}

func (o *options) loadSecurity(ctx context.Context, pair string, log *slog.Logger) (*secure.Server, error) {
	server, err := o.security.Server(ctx, log)
	if err == nil && server.Encrypts() && !server.Identity().IsNodeOf(pair) {
		err = fmt.Errorf("--tls-cert: %s is a certificate for %s, and this node needs one for %s; see --pair",
			o.security.Cert, server.Identity(), secure.Identity{Kind: secure.KindNode, Pair: pair})
	}
	return server, err
}

// guardAdmin decides by method and path alone, so a page that is added later is never open by oversight.
func guardAdmin(server *secure.Server, pages http.Handler) http.Handler {
	forReaders, forAdmins := web.Require(server, secure.Read, pages), web.Require(server, secure.Admin, pages)
	forAllData := web.Require(server, secure.Admin|secure.Read, pages)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		top, _, _ := strings.Cut(path.Clean("/" + r.URL.Path)[1:], "/")
		switch {
		case top == "backup", top == "state":
			forAllData.ServeHTTP(w, r)
		case r.Method != http.MethodGet && r.Method != http.MethodHead, top == "debug", top == "dead-letters", top == "timers":
			forAdmins.ServeHTTP(w, r)
		case r.URL.Path == "/healthz", r.URL.Path == "/readyz":
			pages.ServeHTTP(w, r)
		default:
			forReaders.ServeHTTP(w, r)
		}
	})
}
