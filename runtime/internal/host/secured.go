package host

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/link"
)

const (
	// sealBytes is how much is encrypted at once: four records, for one system call.
	sealBytes = 64 << 10
	// maxUnsentBytes leaves room for what TLS writes of its own accord.
	maxUnsentBytes = 2 * sealBytes

	// Each byte of data pays for reading this many. The shortest frame, alone in a record, takes under half as many.
	bytesPerDataByte = 8
	// maxUnpaidBytes leaves room for a record that has yet to end.
	maxUnpaidBytes = 32 << 10
)

var (
	errUnread   = errors.New("the other side asks for new keys, and does not read them")
	errWasteful = errors.New("the other side sends records with next to no data")
)

// underlay is what a tls.Conn runs over. For the handshake it is an ordinary
// connection. After that it never blocks: a Read that would fails with a
// temporary error, and a Write, whose errors TLS takes as final, is buffered.
type underlay struct {
	net.Conn
	polled polledConn // nil until the handshake is done
	unsent []byte

	// unpaid is the bytes read that data has not made up for. Without a limit on it, a
	// stranger's padding and changes of key could keep the node in one Read for seconds.
	unpaid int
}

// underlaid is a listener of underlays.
type underlaid struct{ net.Listener }

func (l underlaid) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &underlay{Conn: conn}, nil
}

// NetConn returns the connection underneath, as that of a tls.Conn does.
func (u *underlay) NetConn() net.Conn { return u.Conn }

func (u *underlay) Read(p []byte) (int, error) {
	if u.polled == nil {
		return u.Conn.Read(p)
	} else if u.unpaid > maxUnpaidBytes {
		return 0, errWasteful
	}
	n, err := u.polled.Read(p)
	u.unpaid += n
	if n == 0 && err == nil {
		return 0, os.ErrDeadlineExceeded
	}
	return n, err
}

func (u *underlay) Write(p []byte) (int, error) {
	if u.polled == nil {
		return u.Conn.Write(p)
	} else if len(u.unsent) > maxUnsentBytes {
		return 0, errUnread
	}
	u.unsent = append(u.unsent, p...)
	return len(p), nil
}

func (u *underlay) flush() error {
	if len(u.unsent) == 0 {
		return nil
	}
	n, err := u.polled.Write(u.unsent)
	if n > 0 {
		u.unsent = append(u.unsent[:0], u.unsent[n:]...)
	}
	return err
}

// SetWriteDeadline is called by a tls.Conn as it closes. A poller has its own limit on lingering.
func (u *underlay) SetWriteDeadline(t time.Time) error {
	if u.polled == nil {
		return u.Conn.SetWriteDeadline(t)
	}
	return nil
}

func (u *underlay) Close() error {
	if u.polled == nil {
		return u.Conn.Close()
	}
	_ = u.flush() // as for a plain connection, what cannot go at once is dropped
	return u.polled.Close()
}

// secured is a link.Conn that speaks TLS.
type secured struct {
	tls     *tls.Conn
	under   *underlay
	drained bool // tls holds no whole record, so only the poller can have more
	sealed  int  // bytes that Write has encrypted, and not yet reported as written
}

// adoptSecured takes over a connection whose handshake is done.
func adoptSecured(p poller, conn *tls.Conn) (_ link.Conn, err error) {
	under := conn.NetConn().(*underlay)
	if under.polled, err = p.adopt(under.Conn); err != nil {
		return nil, err
	}
	return &secured{tls: conn, under: under}, nil
}

// Read returns less than was asked for only once TLS is drained. No event will
// come for records that it has already taken from the socket.
func (s *secured) Read(p []byte) (total int, err error) {
	if s.drained && !s.under.polled.mayRead() {
		return 0, nil
	}
	for n := 0; total < len(p) && err == nil; total += n {
		n, err = s.tls.Read(p[total:])
		s.under.unpaid = max(0, s.under.unpaid-n*bytesPerDataByte)
	}
	s.drained = err == os.ErrDeadlineExceeded //nolint:errorlint // the underlay's own, which TLS passes on
	switch {
	case total > 0, s.drained, err == nil:
		return total, nil // TLS will give any other error again
	case errors.Is(err, io.EOF):
		return 0, io.EOF
	}
	return 0, &link.ConnError{Err: err}
}

// Write counts bytes as written only once the poller has them. So the node
// offers them again until then, and nothing is left here to be forgotten.
func (s *secured) Write(p []byte) (written int, err error) {
	for {
		if err := s.under.flush(); err != nil || len(s.under.unsent) > 0 {
			return written, err
		}
		if written, s.sealed = written+s.sealed, 0; written == len(p) {
			return written, nil
		}
		if s.sealed, err = s.tls.Write(p[written:min(written+sealBytes, len(p))]); err != nil {
			return written, &link.ConnError{Err: err}
		}
	}
}

func (s *secured) Remote() string { return s.under.polled.Remote() }
func (s *secured) Close() error   { return s.tls.Close() }
