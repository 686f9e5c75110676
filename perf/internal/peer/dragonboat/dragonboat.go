// Package dragonboat runs the job on three replicas of Dragonboat, a Raft library for Go.
// Their program is in the folder replica, which is a module of its own so that users do not get its dependencies.
package dragonboat

import (
	"bufio"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tandem-platform/tandem/perf/internal/peer"
	"github.com/tandem-platform/tandem/perf/internal/tools"
)

const replicas = 3

// System is Dragonboat.
type System struct {
	FixesPerEntry int // at most

	program string
}

// Prepare finds the replicas' program.
func (s *System) Prepare(ctx context.Context, _ string) (version string, err error) {
	program, err := tools.Dragonboat(ctx)
	s.program = program.Path
	return program.Version, err
}

// Deploy implements peer.Peer.
func (s *System) Deploy(ctx context.Context, b *peer.Bench) (d peer.Deployment, err error) {
	addresses, err := b.Group.Addresses(1 + replicas)
	if err != nil {
		return d, err
	}
	for id := replicas; id >= 1; id-- { // the first takes the lead, and the fixes
		name := fmt.Sprint("dragonboat-", id)
		d.Primary, err = b.Group.Start(name, nil, s.program, fmt.Sprint("--id=", id), "--dir="+filepath.Join(b.Dir, name),
			"--listen="+addresses[0], "--members="+strings.Join(addresses[1:], ","),
			fmt.Sprint("--vehicles=", b.Vehicles), fmt.Sprint("--routes=", b.Routes), fmt.Sprint("--fixes-per-entry=", s.FixesPerEntry))
		if err != nil {
			return d, err
		}
	}
	conn, err := peer.Dial(ctx, addresses[0])
	if err != nil {
		return d, err
	}
	d.Window = 1 << 16
	d.Connections = b.Stream(conn, bufio.NewReader(conn))
	return d, nil
}
