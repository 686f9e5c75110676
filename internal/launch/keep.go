package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/runtime/admin"
)

const (
	minRestartPause = time.Second
	maxRestartPause = 30 * time.Second
)

// Service is a program that is started again whenever it ends.
type Service struct {
	Name string

	stop    context.CancelFunc
	stopped chan struct{}

	process atomic.Pointer[Process] // the latest
}

// Keep starts a service, and logs all that it prints. Until Settle, one that exits
// by itself ends the group: it is probably misconfigured, and would only fail again.
func (g *Group) Keep(name string, command ...string) (*Service, error) {
	printed := func(line []byte) { g.print(name, line) }
	start := func() (*Process, error) { return g.start(name, printed, true, command[0], command[1:]) }
	process, err := start()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(g.ctx)
	s := &Service{Name: name, stop: stop, stopped: make(chan struct{})}
	s.process.Store(process)
	g.keepers.Go(func() {
		defer close(s.stopped)
		if err := s.keep(ctx, g, start); err != nil {
			g.cancel(err)
		}
	})
	return s, nil
}

// Settle says that the services have come up.
func (g *Group) Settle() { g.settled.Store(true) }

func (s *Service) keep(ctx context.Context, g *Group, start func() (*Process, error)) error {
	backoff := pace.Backoff{First: minRestartPause, Longest: maxRestartPause, ResetAfter: maxRestartPause}
	for {
		process := s.Process()
		select {
		case <-process.exited:
		case <-ctx.Done():
			return nil
		}
		exit := process.ExitState()
		switch settled := g.settled.Load(); {
		case exit.Success() && !settled:
			return fmt.Errorf("%s ended without starting; is its program a node, whose main calls app.Main?", s.Name)
		case exit.Exited() && !settled:
			return fmt.Errorf("%s cannot start (%v); its error is above", s.Name, exit)
		case process.ending.Load():
			backoff.Reset()
		}
		pause := backoff.Next().Round(100 * time.Millisecond)
		g.print(s.Name, fmt.Appendf(nil, "ended (%v); it starts again in %v", exit, pause))
		if pace.Sleep(ctx, pause) != nil {
			return nil //nolint:nilerr // being stopped is no failure
		}
		process, err := start()
		if err != nil {
			return err
		}
		s.process.Store(process)
	}
}

// Process returns the service's latest process, which may have ended.
func (s *Service) Process() *Process { return s.process.Load() }

// Stop ends the service for good, as Process.Stop does.
func (s *Service) Stop() error {
	s.stop()
	<-s.stopped
	if s.Process().Exited() {
		return nil
	}
	return s.Process().Stop()
}

// Keep starts the node as a service, with any further flags.
func (n *Node) Keep(flags ...string) (err error) {
	n.Service, err = n.group.Keep(n.Name, slices.Concat(n.command, flags)...)
	return err
}

// StopServices stops a pair of kept nodes, or one alone. The primary goes last, which spares it a hand-over.
func StopServices(nodes ...*Node) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	first, _ := nodes[0].Admin.Status(ctx) // a node that does not answer has no role
	if first.Role == admin.Primary {
		nodes = slices.Concat(nodes[1:], nodes[:1])
	}
	for _, n := range nodes {
		if n.Service == nil {
			continue
		}
		// A node that has not opened its ports may not yet listen for signals, and has nothing to save.
		started := InUse(context.Background(), n.Admin.Address)
		failure := n.Service.Stop()
		if started {
			err = errors.Join(err, failure)
		}
	}
	return err
}
