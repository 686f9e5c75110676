package pgtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
)

// With one connection to the server, every client meets whatever another has left on it.
const poolerConfig = `[databases]
* = host=%s port=%s user=tandem
[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 1
`

// PoolerMissing returns why PgBouncer cannot be started, or nil.
func PoolerMissing() error {
	if _, err := exec.LookPath(poolerProgram()); err != nil {
		return errors.New("PgBouncer is not installed; run .ci/install.d/pgbouncer")
	}
	return Missing()
}

// poolerProgram falls back on where Debian puts PgBouncer, which is not on every user's PATH.
func poolerProgram() string {
	path, _ := exec.LookPath("pgbouncer")
	return cmp.Or(path, "/usr/sbin/pgbouncer")
}

// StartPooler starts a PgBouncer in transaction mode in front of the server, and returns its URL. Close stops it.
func (s *Server) StartPooler(ctx context.Context) (url string, err error) {
	address := s.group.Address()
	serverHost, serverPort, _ := net.SplitHostPort(s.address)
	host, port, _ := net.SplitHostPort(address)
	path := filepath.Join(s.group.Dir, "pgbouncer.ini")
	config := fmt.Appendf(nil, poolerConfig, serverHost, serverPort, host, port)
	if err := os.WriteFile(path, config, 0o644); err != nil { //nolint:gosec // under root, another user reads it
		return "", err
	}
	_, err = s.group.StartServer(ctx, "pgbouncer", address, poolerProgram(), path)
	return urlOf(address), err
}
