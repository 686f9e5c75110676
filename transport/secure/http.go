package secure

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

const dialTimeout = 2 * time.Second

// Transport returns an HTTP transport for the requests that [Credentials.NewRequest] makes. It ignores
// proxies named in the environment.
func (c Credentials) Transport() *http.Transport {
	dialer := &net.Dialer{Timeout: dialTimeout}
	return &http.Transport{
		DialContext: dialer.DialContext,
		DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
			defer cancel()
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			if conn, err = c.Encrypt(ctx, conn, address); err != nil {
				return nil, &net.OpError{Op: "dial", Net: network, Err: err} // nothing has been sent
			}
			return conn, nil
		},
	}
}

// NewRequest returns a request for a path at HOST:PORT, with the scheme and the token that the credentials call for.
func (c Credentials) NewRequest(ctx context.Context, method, address, path string, body io.Reader) (*http.Request, error) {
	if err := c.Check(address); err != nil {
		return nil, err
	}
	scheme := "http://"
	if c.TLS != nil {
		scheme = "https://"
	}
	request, err := http.NewRequestWithContext(ctx, method, scheme+address+path, body)
	if err == nil && c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+string(c.Token))
	}
	return request, err
}

// TokenOf returns the token in an HTTP request, whether it is a Bearer token or the password of Basic
// authentication.
func TokenOf(r *http.Request) Token {
	if _, password, ok := r.BasicAuth(); ok {
		return Token(password)
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return Token(strings.TrimSpace(token))
	}
	return ""
}
