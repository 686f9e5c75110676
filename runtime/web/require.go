package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/transport/secure"
)

// refusedBodyTimeout is how long a stranger may go on sending what nobody will read.
const refusedBodyTimeout = time.Second

var errRevoked = errors.New("the token has been revoked")

type grantKey struct{}

// Require returns a handler that passes a request to next only if its credential has all the given
// scopes. If scopes is empty, every valid credential passes. The handler answers 401 to a missing or
// unknown credential, and 403 to a credential that lacks a scope. A request's context ends if its token
// is revoked. A credential that is confined to channels gets 403.
func Require(server *secure.Server, scopes secure.Scopes, next http.Handler) http.Handler {
	return RequireOn(server, "", scopes, next)
}

// RequireOn is like [Require], for a route that stands for one of an app's channels.
func RequireOn(server *secure.Server, channel string, scopes secure.Scopes, next http.Handler) http.Handler {
	return guardRoute(server, next, func(grant secure.Grant) error { return cmp.Or(grant.CheckChannel(channel), grant.Check(scopes)) })
}

// Authenticate is like [Require], and passes every valid credential. next must check [GrantOf] for itself.
func Authenticate(server *secure.Server, next http.Handler) http.Handler {
	return guardRoute(server, next, func(secure.Grant) error { return nil })
}

func guardRoute(server *secure.Server, next http.Handler, check func(secure.Grant) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusUnauthorized
		grant, err := server.Authenticate(secure.IdentityOf(r.TLS), secure.TokenOf(r))
		if err == nil {
			status, err = http.StatusForbidden, check(grant)
		}
		if err != nil {
			server.Refused(r.RemoteAddr, err)
			TurnAway(w, status, err)
			return
		}
		ctx := context.WithValue(r.Context(), grantKey{}, grant)
		if grant.IsRevocable() {
			var cancel context.CancelCauseFunc
			ctx, cancel = context.WithCancelCause(ctx)
			defer cancel(nil)
			defer grant.OnRevoke(func() { cancel(errRevoked) })()
		}
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// ScopesOf returns the scopes of a request that has passed Require.
func ScopesOf(r *http.Request) secure.Scopes { return GrantOf(r).Scopes }

// GrantOf returns all that is known of the credential of a request that has passed Require.
func GrantOf(r *http.Request) secure.Grant {
	grant, _ := r.Context().Value(grantKey{}).(secure.Grant)
	return grant
}

// TurnAway answers a request with an error status, and closes the connection without waiting long for
// the request's body.
func TurnAway(w http.ResponseWriter, status int, why error) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(refusedBodyTimeout)) // without it, the server's own applies
	w.Header().Set("Connection", "close")
	if status == http.StatusUnauthorized {
		w.Header().Add("WWW-Authenticate", `Basic realm="tandem"`)
		w.Header().Add("WWW-Authenticate", `Bearer realm="tandem"`)
	}
	WriteJSON(w, status, map[string]string{"error": why.Error()})
}
