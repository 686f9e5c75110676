package compat

import (
	"context"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/runtime/admin"
)

const patience = 2 * time.Minute

// world runs nodes of one app, as today's code builds it.
type world struct {
	t     *testing.T
	ctx   context.Context
	group *launch.Group
	app   string // as runNode names it
}

func newWorld(t *testing.T) *world { return newWorldOf(t, "museum") }

func newWorldOf(t *testing.T, app string) *world {
	w := &world{t: t, app: app}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	w.group, w.ctx = launch.NewGroup(ctx, t.Output())
	t.Cleanup(func() { w.group.Close(); cancel() })
	return w
}

func (w *world) addresses(count int) []string {
	addresses, err := w.group.Addresses(count)
	must(w.t, err)
	return addresses
}

type node struct {
	*launch.Process
	world  *world
	listen string
	admin  admin.Node
}

// start gives the node so long a timeout that a busy machine adds no failover to the story.
func (w *world) start(dir, listen string, flags ...string) node {
	n := node{world: w, listen: listen, admin: admin.Node{Address: w.addresses(1)[0]}}
	var err error
	n.Process, err = w.group.Start(filepath.Base(dir), nil, launch.Self(),
		slices.Concat([]string{w.app, "--data", dir, "--listen", listen, "--admin", n.admin.Address, "--timeout=20s", "--log-level=warn"}, flags)...)
	must(w.t, err)
	return n
}

func (n node) await(condition func(admin.Status) bool) (status admin.Status) {
	n.world.t.Helper()
	asked := launch.Node{Name: n.listen, Admin: n.admin}
	must(n.world.t, asked.Await(n.world.ctx, func(s admin.Status) bool { status = s; return condition(s) }))
	return status
}

// snapshot has the node take one, and waits until it and its backups have.
func (n node) snapshot(backups ...node) {
	before := n.await(func(s admin.Status) bool { return !s.Snapshotting })
	must(n.world.t, n.admin.Snapshot(n.world.ctx))
	for _, each := range append(backups, n) {
		each.await(func(s admin.Status) bool { return s.HashRecord > before.Record && !s.Snapshotting })
	}
}
