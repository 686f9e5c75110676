package secure

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"strings"
)

// Kind is what a certificate's holder is.
type Kind string

// The kinds.
const (
	KindNode    Kind = "node"
	KindWitness Kind = "witness"
	KindClient  Kind = "client"
	KindServer  Kind = "server" // a program beside a pair that has a port of its own
)

const identityScheme = "tandem"

// Identity is what a certificate says of its holder, in a URI among its
// alternative names:
//
//	tandem://node/PAIR
//	tandem://witness
//	tandem://client/PAIR?scopes=read+write
//	tandem://server/PAIR?scopes=write
//
// The zero value is that of a stranger.
type Identity struct {
	Kind   Kind
	Pair   string
	Scopes Scopes // at Pair; a node has them all
}

// URI returns the identity as a certificate holds it.
func (i Identity) URI() *url.URL {
	uri := &url.URL{Scheme: identityScheme, Host: string(i.Kind)}
	if i.Pair != "" {
		uri.Path = "/" + i.Pair
	}
	if i.Kind != KindNode && i.Scopes != 0 {
		// Not commas, which openssl takes for the end of the name.
		uri.RawQuery = "scopes=" + strings.ReplaceAll(i.Scopes.String(), ",", "+")
	}
	return uri
}

func (i Identity) String() string {
	if i.Kind == "" {
		return "no identity"
	}
	return i.URI().String()
}

// IsNodeOf reports whether the holder is one of a pair's nodes.
func (i Identity) IsNodeOf(pair string) bool { return i.Kind == KindNode && i.Pair == pair }

// IdentityOf returns the identity that a client has proved on a TLS connection. The state may be nil.
func IdentityOf(state *tls.ConnectionState) Identity {
	if state == nil || len(state.VerifiedChains) == 0 {
		return Identity{}
	}
	return identityIn(state.VerifiedChains[0][0])
}

// IdentityOn is like [IdentityOf], for a connection that was accepted from [Server.Listen].
func IdentityOn(conn net.Conn) Identity {
	if secured, ok := conn.(*tls.Conn); ok {
		return IdentityOf(new(secured.ConnectionState()))
	}
	return Identity{}
}

func identityIn(certificate *x509.Certificate) Identity {
	for _, uri := range certificate.URIs {
		if uri.Scheme == identityScheme {
			return parseIdentity(uri)
		}
	}
	return Identity{}
}

func parseIdentity(uri *url.URL) Identity {
	i := Identity{Kind: Kind(uri.Host), Pair: strings.TrimPrefix(uri.Path, "/")}
	switch {
	case i.Kind == KindWitness:
		return Identity{Kind: KindWitness}
	case i.Pair == "":
	case i.Kind == KindNode:
		i.Scopes = All
		return i
	case i.Kind == KindClient, i.Kind == KindServer:
		if scopes := uri.Query().Get("scopes"); scopes == "" || i.Scopes.UnmarshalText([]byte(strings.ReplaceAll(scopes, " ", ","))) == nil {
			return i
		}
	}
	return Identity{}
}
