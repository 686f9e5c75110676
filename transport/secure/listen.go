package secure

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/lobby"
	"github.com/tandem-platform/tandem/transport"
)

const (
	maxHandshakes     = 256
	handshakeTimeout  = 5 * time.Second
	complaintInterval = 5 * time.Second
)

// Listen listens on an address as [Server.Bind] does, and wraps the listener with [Server.Encrypt].
func (s *Server) Listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := s.Bind(ctx, address)
	if err != nil {
		return nil, err
	}
	return s.Encrypt(listener), nil
}

// Bind listens for plain TCP on an address. An address with no host means loopback. Bind refuses every
// other address unless the server has both TLS and authentication, or --insecure was given.
//
// The connections to all such listeners share what the process can spare of its limit on open files.
// Past that, a new connection is closed before Accept returns it.
func (s *Server) Bind(ctx context.Context, address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", transport.WithHost(address))
	switch {
	case err != nil:
		return nil, err
	case resolved.IP.IsLoopback(), s != nil && s.flags.Insecure:
	case !s.Authenticates():
		return nil, fmt.Errorf("%q is beyond loopback, and would let anybody in: give --tls-cert, --tls-key and --tls-ca, or --insecure if you trust the network", address)
	case !s.Encrypts():
		return nil, fmt.Errorf("%q is beyond loopback, and tokens would reach it in clear: give --tls-cert and --tls-key, or --insecure if you trust the network", address)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", resolved.String())
	if err != nil {
		return nil, err
	}
	return lobby.Count(listener, s.Refused), nil
}

// Encrypt returns a listener of *tls.Conn whose handshakes are done; or, if the
// server has no certificate, the listener that it was given.
func (s *Server) Encrypt(plain net.Listener) net.Listener {
	if !s.Encrypts() {
		return plain
	}
	l := &listener{Listener: plain, server: s, ready: make(chan *tls.Conn), failed: make(chan error)}
	l.life, l.end = context.WithCancel(context.Background())
	l.running.Go(l.run)
	return l
}

func (s *Server) config() *tls.Config {
	k := s.keys.Load()
	// A resumed session would outlive a change of authority.
	config := &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{*k.own}, SessionTicketsDisabled: true, DynamicRecordSizingDisabled: true}
	if k.authorities != nil {
		config.ClientCAs, config.ClientAuth = k.authorities, tls.VerifyClientCertIfGiven
	}
	return config
}

// Refused logs that a client was refused. It logs at most one refusal in five seconds.
func (s *Server) Refused(from string, why error) {
	if s == nil {
		return
	}
	now, last := time.Now().UnixNano(), s.complainedAt.Load()
	if time.Duration(now-last).Abs() >= complaintInterval && s.complainedAt.CompareAndSwap(last, now) {
		s.log.Warn("turned a client away", "from", from, "error", why)
	}
}

type listener struct {
	net.Listener
	server  *Server
	shaking lobby.Lobby
	ready   chan *tls.Conn
	failed  chan error
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

func (l *listener) run() {
	for l.life.Err() == nil {
		conn, err := l.Listener.Accept()
		if err != nil {
			select {
			case l.failed <- err: // whoever accepts decides when to try again
			case <-l.life.Done():
			}
			continue
		}
		l.shaking.MakeRoom(maxHandshakes)
		l.shaking.Enter(conn)
		lobby.SlotOf(conn).Idle()
		l.running.Go(func() {
			if !l.shakeHands(conn) {
				l.shaking.Leave(conn)
				conn.Close()
			}
		})
	}
}

// shakeHands reports whether Accept has taken the connection.
func (l *listener) shakeHands(conn net.Conn) bool {
	ctx, cancel := context.WithTimeout(l.life, handshakeTimeout)
	defer cancel()
	secured := tls.Server(conn, l.server.config())
	if err := secured.HandshakeContext(ctx); err != nil {
		if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
			_, _ = conn.Write(answerInClear(plain.RecordHeader))
		}
		if IsMismatch(err) {
			l.server.Refused(conn.RemoteAddr().String(), err)
		}
		return false
	}
	select {
	case l.ready <- secured:
		return true
	case <-ctx.Done():
		return false
	}
}

// answerInClear tells a client that has not used TLS so, in its own protocol.
func answerInClear(start [5]byte) []byte {
	const reason = "this port speaks TLS; use https, or give --tls-ca"
	// HTTP starts with a method, and a hello with a length whose third byte is zero.
	if start[2] >= 'A' && start[2] <= 'Z' {
		return []byte("HTTP/1.0 400 Bad Request\r\nContent-Type: application/json\r\n\r\n{\"error\":\"" + reason + "\"}\n")
	}
	return (&frame.Refusal{Final: true, Reason: reason}).AppendTo(nil)
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.ready:
		l.shaking.Leave(conn.NetConn()) // any later, and the lobby could close it under its new owner
		lobby.SlotOf(conn).Busy()
		return conn, nil
	case err := <-l.failed:
		return nil, err
	case <-l.life.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.end()
	defer l.running.Wait()
	return l.Listener.Close()
}
