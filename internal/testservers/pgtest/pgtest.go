// Package pgtest runs a PostgreSQL server on loopback, in a temporary folder.
package pgtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5"

	"github.com/tandem-platform/tandem/internal/launch"
)

// Server is a server that trusts whoever reaches its port.
type Server struct {
	bin, address string
	group        *launch.Group
	log          bytes.Buffer
	process      *launch.Process
}

// Missing returns why no server can be started, or nil.
func Missing() error {
	_, err := findPrograms()
	return err
}

func findPrograms() (dir string, err error) {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1]), nil
	}
	program, err := exec.LookPath("initdb")
	if err != nil {
		return "", errors.New("PostgreSQL is not installed; run .ci/install.d/postgresql")
	}
	return filepath.Dir(program), nil
}

// New makes a server, and starts it.
func New(ctx context.Context) (*Server, error) {
	s := new(Server)
	s.group, _ = launch.NewGroup(context.Background(), &s.log)
	s.group.Prepare = confine
	if err := s.create(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) create(ctx context.Context) (err error) {
	if s.bin, err = findPrograms(); err != nil {
		return err
	}
	if s.group.Dir, err = s.group.TempDir(); err != nil {
		return err
	}
	initdb := exec.CommandContext(ctx, filepath.Join(s.bin, "initdb"), "-D", "data", "--no-sync", "--auth=trust", "--username=tandem", "--encoding=UTF8", "--locale=C")
	initdb.Dir = s.group.Dir
	confine(initdb)
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	s.address = s.group.Address()
	return s.Start(ctx)
}

// URL returns the URL of the server's database.
func (s *Server) URL() string { return urlOf(s.address) }

func urlOf(address string) string {
	return "postgres://tandem@" + address + "/postgres?sslmode=disable"
}

// Start starts the server again after Kill, and waits until it has recovered.
func (s *Server) Start(ctx context.Context) error {
	host, port, _ := net.SplitHostPort(s.address)
	err := launch.Await(ctx, "PostgreSQL", func(ctx context.Context) (err error) {
		// It refuses to start until the last of a killed server's processes has gone.
		if !s.isRunning() {
			// Its dynamic shared memory is in its folder, so that a kill leaves none behind.
			s.process, err = s.group.Start("postgres", nil, filepath.Join(s.bin, "postgres"), "-D", "data", "-h", host, "-p", port, "-k", "", "-c", "dynamic_shared_memory_type=mmap")
			if err != nil {
				return err
			}
		}
		conn, err := pgx.Connect(ctx, s.URL())
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	})
	if err != nil {
		s.group.Mute() // so that its log can be read
		return fmt.Errorf("%w\n%s", err, &s.log)
	}
	return nil
}

func (s *Server) isRunning() bool { return s.process != nil && !s.process.Exited() }

// Kill sends SIGKILL to the server, and on Linux to each of its processes.
func (s *Server) Kill() {
	if s.isRunning() {
		killChildren(s.process)
		s.process.Kill()
	}
}

// Close stops the server, and removes its folder.
func (s *Server) Close() {
	if s.isRunning() && s.process.Signal(syscall.SIGQUIT) == nil {
		s.process.ExitState()
	}
	s.group.Close()
}
