package host_test

import (
	"crypto/rand"
	"crypto/tls"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/secure/devca"
)

// realm is an authority, and one file of tokens.
type realm struct {
	t         testing.TB
	authority *devca.Authority
	hashes    secure.TokenFile
	anonymous secure.Credentials
	tokens    map[secure.Scopes]secure.Token
}

func newRealm(t testing.TB) *realm {
	dir := t.TempDir()
	authority, err := devca.Create(dir)
	must(t, err)
	r := &realm{t: t, authority: authority, hashes: secure.TokenFile(filepath.Join(dir, "tokens.yaml")), tokens: map[secure.Scopes]secure.Token{}}
	r.anonymous, err = (&secure.Flags{CA: filepath.Join(dir, "ca.pem")}).Client()
	must(t, err)
	for _, scopes := range []secure.Scopes{secure.Read, secure.Write, secure.Admin, secure.All} {
		r.tokens[scopes], err = r.hashes.New(strings.ReplaceAll(scopes.String(), ",", "-"), scopes)
		must(t, err)
	}
	return r
}

func (r *realm) issue(kind secure.Kind, pair string, scopes secure.Scopes) *secure.Flags {
	flags, err := r.authority.Issue(rand.Text(), secure.Identity{Kind: kind, Pair: pair, Scopes: scopes})
	must(r.t, err)
	return &flags
}

func (r *realm) server(flags *secure.Flags, log *slog.Logger) *secure.Server {
	flags.TokenHashes = string(r.hashes)
	server, err := flags.Server(r.t.Context(), log)
	must(r.t, err)
	return server
}

func (r *realm) enrol(n *testNode, pair string) *testNode {
	n.Security = r.server(r.issue(secure.KindNode, pair, 0), n.Log)
	return n
}

func (r *realm) withToken(token secure.Token) client.Options {
	return client.Options{Credentials: secure.Credentials{TLS: r.anonymous.TLS, Token: token}}
}

func (r *realm) with(scopes secure.Scopes) client.Options { return r.withToken(r.tokens[scopes]) }

func (r *realm) withCertificate(flags *secure.Flags) client.Options {
	options, err := client.NewOptions(flags)
	must(r.t, err)
	options.Credentials.TLS.RootCAs = r.anonymous.TLS.RootCAs
	// It shows its certificate even to a node that has not asked for one of that authority.
	own, err := tls.LoadX509KeyPair(flags.Cert, flags.Key)
	must(r.t, err)
	options.Credentials.TLS.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own, nil }
	return options
}

func dialWith(t testing.TB, addresses string, options client.Options) ledger.OrdersSender {
	t.Helper()
	orders, err := ledger.Orders.Dial(bounded(t), addresses, options)
	must(t, err)
	t.Cleanup(func() { _ = orders.Close(t.Context()) })
	return orders
}

func (r *realm) startRelay(to *testNode) (address string) {
	flags := r.issue(secure.KindServer, "pair", secure.Write)
	server := r.server(flags, to.Log)
	own, err := flags.Client()
	must(r.t, err)
	listener, err := server.Listen(r.t.Context(), ":0")
	must(r.t, err)
	ended := make(chan error)
	go func() {
		ended <- client.Relay(r.t.Context(), listener, to.address, ledger.Orders.Name(), server, client.Options{Logger: to.Log, Credentials: own})
	}()
	r.t.Cleanup(func() { must(r.t, <-ended) })
	return listener.Addr().String()
}
