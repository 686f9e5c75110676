package secure

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
)

// Credentials hold what a client needs to authenticate itself, and to verify its server. The zero value
// has no credential, and uses no TLS.
type Credentials struct {
	TLS   *tls.Config // nil for plain TCP
	Token Token

	// Insecure allows sending the token in clear beyond loopback.
	Insecure bool

	// verify takes the place of TLS's own check of the server.
	verify func(host string, chain []*x509.Certificate) error
}

// Client reads the files that the flags name, once, and returns a client's credentials.
func (f *Flags) Client() (c Credentials, err error) {
	if err := f.check(); err != nil {
		return c, err
	}
	c.Insecure = f.Insecure
	if f.TokenFile != "" {
		if c.Token, err = readToken(f.TokenFile); err != nil {
			return c, fmt.Errorf("--token-file: %w", err)
		}
	}
	if f.CA == "" {
		return c, nil
	}
	pem, err := f.readPEM()
	if err != nil {
		return c, err
	}
	k, err := f.parsePEM(pem)
	c.TLS = &tls.Config{MinVersion: tls.VersionTLS13, RootCAs: k.authorities, GetClientCertificate: k.offer, DynamicRecordSizingDisabled: true}
	return c, err
}

// Calling returns the credentials with which this server calls another server of the given kind. Each
// connection uses the certificates that are current at the time. If pair is not empty, the other
// server's certificate must be for that pair, and the server may be at any address. Otherwise its
// certificate must name the host that was dialled.
func (s *Server) Calling(kind Kind, pair string) Credentials {
	if !s.Encrypts() {
		return Credentials{}
	}
	offer := func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		return s.keys.Load().offer(request)
	}
	verify := func(host string, chain []*x509.Certificate) error {
		if pair != "" {
			host = ""
		}
		err := s.keys.Load().verify(chain, host, x509.ExtKeyUsageServerAuth)
		if other := identityIn(chain[0]); err == nil && (other.Kind != kind || pair != "" && other.Pair != pair) {
			err = fmt.Errorf("the certificate is for %s, not %s", other, Identity{Kind: kind, Pair: pair})
		}
		return err
	}
	return Credentials{TLS: &tls.Config{MinVersion: tls.VersionTLS13, GetClientCertificate: offer, DynamicRecordSizingDisabled: true}, verify: verify}
}

// Check returns an error if the token would be sent unencrypted to an address that is not loopback.
func (c Credentials) Check(address string) error {
	if c.Token != "" && c.TLS == nil && !c.Insecure && !IsLoopback(address) {
		return fmt.Errorf("%s is beyond loopback, and the token would go in clear: give --tls-ca, or --insecure if you trust the network", address)
	}
	return nil
}

// IsLoopback reports whether the address, a HOST:PORT, is evidently on this machine. It makes no DNS
// lookup.
func IsLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip, _ := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || ip.IsLoopback()
}

// Encrypt does the TLS handshake on a connection that was dialled to address. Without TLS it returns
// the connection as it is. If the handshake fails, it closes the connection.
func (c Credentials) Encrypt(ctx context.Context, conn net.Conn, address string) (net.Conn, error) {
	if c.TLS == nil {
		return conn, nil
	}
	config := c.TLS.Clone()
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(address)
	}
	if c.verify != nil {
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if err := c.verify(config.ServerName, state.PeerCertificates); err != nil {
				return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
			}
			return nil
		}
	}
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	return secured, nil
}

// IsMismatch reports whether err says that two sides disagree about TLS or a
// certificate, and not that the network has failed.
func IsMismatch(err error) bool {
	if alert, ok := errors.AsType[*net.OpError](err); ok && (alert.Op == "remote error" || IsMismatch(alert.Err)) {
		return true
	}
	return errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(tls.RecordHeaderError))
}
