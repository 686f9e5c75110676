// Package up builds the apps of a topology and keeps their nodes running on
// this host, for "tandem up" and "tandem pair". Which node leads is the nodes' own affair.
package up

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/tandem/internal/topology"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/pace"
)

const pollInterval = 50 * time.Millisecond

// Run runs the apps until ctx ends, or a node cannot start. The nodes' roles and
// addresses go to report, and what they and the compiler print goes to log.
func Run(ctx context.Context, t topology.Topology, report, log io.Writer) error {
	group, running := launch.NewGroup(ctx, log)
	defer group.Close()
	group.Dir = t.Dir
	addresses, err := place(ctx, group, t.Apps)
	if err != nil {
		return err
	}
	scratch, err := group.TempDir()
	if err != nil {
		return err
	}
	b := builder{dir: t.Dir, scratch: scratch, log: log}
	s := system{group: group, report: report}
	for i, declared := range t.Apps {
		program, err := b.program(ctx, declared)
		if err != nil {
			return err
		}
		shards, err := newShards(group, declared, program, addresses[i])
		if err != nil {
			return err
		}
		s.apps = append(s.apps, shards...)
	}
	err = s.run(running)
	if ctx.Err() != nil {
		err = nil // it was told to stop
	}
	if err := errors.Join(err, s.stop()); err != nil {
		return err
	}
	s.showStopped()
	return nil
}

// system is the apps at work.
type system struct {
	group  *launch.Group
	apps   []*app
	report io.Writer
}

// run returns why it has ended.
func (s *system) run(ctx context.Context) error {
	for _, a := range s.apps {
		if err := a.start(ctx, s.apps); err != nil {
			return explain(a.App, err)
		}
	}
	for range pace.Ticks(ctx, pollInterval) {
		if err := s.poll(ctx); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (s *system) poll(ctx context.Context) error {
	changed, ready := false, true
	for _, a := range s.apps {
		before := a.roles
		if err := a.poll(ctx); err != nil {
			return err
		}
		changed, ready = changed || a.roles != before, ready && a.isReady()
		if a.roles.primary != before.primary && !a.isReady() {
			s.showLeader(a)
		}
	}
	if changed && ready {
		s.group.Settle()
		s.showReady()
	}
	return nil
}

// stop stops subscribers before their sources.
func (s *system) stop() (err error) {
	for _, a := range slices.Backward(s.apps) {
		err = errors.Join(err, a.stop())
	}
	return err
}

// explain adds where an app is declared to an error about it.
func explain(a topology.App, err error) error {
	if a.Pos.File == "" {
		return err
	}
	return fmt.Errorf("%v: %w", a.Pos, err)
}
