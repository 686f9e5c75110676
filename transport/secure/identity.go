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

const (
	identityScheme = "tandem"
	// Channels are written among the scopes, so that an older node refuses the certificate instead of ignoring them.
	channelPrefix = "channel:"
)

// Identity is what a certificate says of its holder, in a URI among its
// alternative names:
//
//	tandem://node/PAIR
//	tandem://witness
//	tandem://client/PAIR?scopes=read+write
//	tandem://client/PAIR?scopes=write+channel:orders
//	tandem://server/PAIR?scopes=write
//
// The zero value is that of a stranger.
type Identity struct {
	Kind   Kind
	Pair   string
	Scopes Scopes // at Pair; a node has them all

	Channels Channels // to which those scopes are confined, if they are
	Name     string   // the certificate's common name, which is not in the URI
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
		for channel := range strings.FieldsFuncSeq(string(i.Channels), func(r rune) bool { return r == ',' }) {
			uri.RawQuery += "+" + channelPrefix + channel
		}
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
			return parseIdentity(uri).named(certificate.Subject.CommonName)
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
		if i.parseScopes(uri.Query().Get("scopes")) == nil {
			return i
		}
	}
	return Identity{}
}

func (i *Identity) parseScopes(text string) error {
	var scopes, channels []string
	for word := range strings.FieldsSeq(text) {
		if channel, isChannel := strings.CutPrefix(word, channelPrefix); isChannel && channel != "" {
			channels = append(channels, channel)
		} else {
			scopes = append(scopes, word)
		}
	}
	i.Channels = Channels(strings.Join(channels, ","))
	if text == "" {
		return nil
	}
	if err := i.Scopes.UnmarshalText([]byte(strings.Join(scopes, ","))); err != nil {
		return err
	}
	return i.Channels.Check(i.Scopes)
}

// named leaves a stranger nameless. X.509 allows a common name 64 characters.
func (i Identity) named(commonName string) Identity {
	const maxNameBytes = 255
	if i.Kind != "" {
		i.Name = commonName[:min(len(commonName), maxNameBytes)]
	}
	return i
}
