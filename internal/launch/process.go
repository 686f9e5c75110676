package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"
)

const stopTimeout = 10 * time.Second

// Process is a member of a group.
type Process struct {
	Name string

	command *exec.Cmd
	ending  atomic.Bool
	exited  chan struct{}
}

// Signal sends a signal to the process.
func (p *Process) Signal(signal os.Signal) error { return p.command.Process.Signal(signal) }

// PID returns the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Kill sends SIGKILL, and waits for the process to end.
func (p *Process) Kill() {
	p.ending.Store(true)
	_ = p.Signal(os.Kill) // it fails only if the process has ended
	<-p.exited
}

// Stop sends SIGTERM, and waits for the process to end. Where that cannot be
// sent, or is not obeyed, it kills the process.
func (p *Process) Stop() error {
	defer p.Kill()
	p.ending.Store(true)
	if p.Signal(syscall.SIGTERM) != nil {
		return nil // it has ended, or this is Windows
	}
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		return fmt.Errorf("%s did not stop within %v", p.Name, stopTimeout)
	}
	if !p.command.ProcessState.Success() {
		return errors.New(p.Name + ": " + p.command.ProcessState.String())
	}
	return nil
}

// ExitState waits for the process to end, and returns how it did.
func (p *Process) ExitState() *os.ProcessState {
	<-p.exited
	return p.command.ProcessState
}

// Server is a process that listens at an address, and can be started again after it has ended.
type Server struct {
	*Process

	Address string

	group   *Group
	name    string
	command []string
}

// StartServer starts a server, and waits until it listens.
func (g *Group) StartServer(ctx context.Context, name, address string, command ...string) (*Server, error) {
	s := &Server{group: g, name: name, Address: address, command: command}
	return s, s.Start(ctx)
}

// Start starts the server again, and waits until it listens.
func (s *Server) Start(ctx context.Context) (err error) {
	s.Process, err = s.group.Start(s.name, nil, s.command[0], s.command[1:]...)
	if err != nil {
		return err
	}
	return AwaitPort(ctx, s.Address)
}

// Restart kills the server, and starts it again.
func (s *Server) Restart(ctx context.Context) error {
	s.Kill()
	return s.Start(ctx)
}

// RestartGently is Restart with SIGTERM.
func (s *Server) RestartGently(ctx context.Context) error {
	if err := s.Stop(); err != nil {
		return err
	}
	return s.Start(ctx)
}
