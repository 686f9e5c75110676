// Package pgtest runs a PostgreSQL server on loopback, in a temporary folder.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// Server is a server that trusts whoever reaches its port.
type Server struct {
	bin, dir string
	address  *net.TCPAddr
	process  *os.Process
	ended    chan struct{}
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
func New(ctx context.Context) (_ *Server, err error) {
	s := new(Server)
	if s.bin, err = findPrograms(); err != nil {
		return nil, err
	} else if s.dir, err = os.MkdirTemp("", "postgres-"); err != nil {
		return nil, err
	} else if err := s.create(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) create(ctx context.Context) error {
	initdb, err := s.command(ctx, "initdb", "--no-sync", "--auth=trust", "--username=tandem", "--encoding=UTF8", "--locale=C")
	if err != nil {
		return err
	} else if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	s.address = free.Addr().(*net.TCPAddr)
	return errors.Join(free.Close(), s.Start(ctx))
}

func (s *Server) command(ctx context.Context, program string, args ...string) (*exec.Cmd, error) {
	command := exec.CommandContext(ctx, filepath.Join(s.bin, program), append([]string{"-D", "data"}, args...)...)
	command.Dir = s.dir
	return command, confine(command)
}

// URL returns that of the server's database.
func (s *Server) URL() string {
	return fmt.Sprintf("postgres://tandem@%v/postgres?sslmode=disable", s.address)
}

// Start starts the server again after Kill, and waits until it has recovered.
func (s *Server) Start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		// It refuses to start until the last of a killed server's processes has gone.
		if !s.isRunning() {
			if err := s.launch(context.WithoutCancel(ctx)); err != nil {
				return err
			}
		}
		conn, err := pgx.Connect(ctx, s.URL())
		if err == nil {
			return conn.Close(ctx)
		} else if ctx.Err() != nil {
			log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
			return fmt.Errorf("PostgreSQL has not started: %w\n%s", err, log)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (s *Server) launch(ctx context.Context) error {
	// Its dynamic shared memory is in its folder, so that a kill leaves none behind.
	server, err := s.command(ctx, "postgres", "-h", s.address.IP.String(), "-p", fmt.Sprint(s.address.Port), "-k", "", "-c", "dynamic_shared_memory_type=mmap")
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	server.Stderr = log
	if err := server.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	s.process, s.ended = server.Process, ended
	go func() {
		_ = server.Wait() // its log says why it ended
		close(ended)
	}()
	return nil
}

func (s *Server) isRunning() bool {
	select {
	case <-s.ended:
		return false
	default:
		return s.process != nil
	}
}

// Kill sends SIGKILL to the server, and on Linux to each of its processes.
func (s *Server) Kill() {
	if s.isRunning() {
		killChildren(s.process)
		_ = s.process.Kill() // it may have just ended
		<-s.ended
	}
}

// Close stops the server, and removes its folder.
func (s *Server) Close() {
	if s.isRunning() && s.process.Signal(syscall.SIGQUIT) == nil {
		<-s.ended
	}
	s.Kill()
	os.RemoveAll(s.dir)
}
