package up

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/tandem/internal/topology"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/runtime/admin"
)

const statusTimeout = time.Second

type app struct {
	topology.App
	nodes   []*node
	roles   roles
	pidFile pidFile
}

// roles has the pid of the process in each role, or 0.
type roles struct{ primary, backup int }

// node is one of an app's nodes, through all its restarts.
type node struct {
	*launch.Node
	http string
	pid  int
	role admin.Role // empty until the process with that pid has answered
}

// start waits for each node to answer before it starts the next, so that a mistake is reported once.
// One with data goes first: an empty one would found a new cluster beside a restored folder.
func (a *app) start(ctx context.Context, all []*app) error {
	first := max(0, slices.IndexFunc(a.nodes, (*node).hasData))
	for turn := range a.nodes {
		i := (first + turn) % len(a.nodes)
		n := a.nodes[i]
		if err := n.Keep(a.flags(i, all)...); err != nil {
			return err
		}
		for n.poll(ctx); n.role == ""; n.poll(ctx) {
			if err := pace.Sleep(ctx, pollInterval); err != nil {
				return err
			}
		}
	}
	return nil
}

// flags returns those of the app's ith node, besides its folder and its own two ports.
func (a *app) flags(i int, all []*app) []string {
	flags := []string{"--http", a.nodes[i].http, "--log-level", "warn"}
	if !a.Alone {
		flags = append(flags, "--peer", a.nodes[1-i].Address)
	}
	join := func(flag string, links []topology.Subscription) {
		for _, link := range links {
			other := all[slices.IndexFunc(all, func(other *app) bool { return other.Name == link.App })]
			var addresses []string
			for _, n := range other.nodes {
				addresses = append(addresses, n.Address)
			}
			flags = append(flags, flag, link.Channel+"="+strings.Join(addresses, ","))
		}
	}
	join("--subscribe", a.Subscriptions)
	join("--call", a.Calls)
	for _, flag := range a.Flags {
		flags = append(flags, flag.Text)
	}
	return flags
}

func (n *node) hasData() bool {
	files, _ := os.ReadDir(n.Dir)
	return len(files) > 0
}

// poll asks for the node's role. A live one that does not answer keeps its last.
func (n *node) poll(ctx context.Context) {
	process := n.Service.Process()
	if process.PID() != n.pid || process.Exited() {
		n.pid, n.role = process.PID(), ""
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	if status, err := n.Admin.Status(ctx); err == nil && !process.Exited() {
		n.role = status.Role
	}
}

func (a *app) poll(ctx context.Context) error {
	var now roles
	for _, n := range a.nodes {
		switch n.poll(ctx); {
		case n.role == admin.Primary && now.primary != 0:
			return nil // one of the two answers is out of date
		case n.role == admin.Primary:
			now.primary = n.pid
		case n.role == admin.Backup:
			now.backup = n.pid
		}
	}
	a.roles = now
	return a.pidFile.set(now.primary)
}

func (a *app) isReady() bool { return a.roles.primary != 0 && (a.Alone || a.roles.backup != 0) }

func (a *app) stop() error {
	var nodes []*launch.Node
	for _, n := range a.nodes {
		nodes = append(nodes, n.Node)
	}
	return errors.Join(launch.StopServices(nodes...), a.pidFile.set(0))
}

// newApp takes three addresses for each node.
func newApp(group *launch.Group, declared topology.App, program, addresses []string) (*app, error) {
	data, err := filepath.Abs(cmp.Or(declared.Data, "."))
	a := &app{App: declared, pidFile: pidFile{path: filepath.Join(data, "primary.pid")}}
	for i, letter := range []string{"a", "b"}[:declared.Nodes()] {
		name := strings.TrimPrefix(declared.Name+"-"+letter, "-")
		place := launch.Place{Address: addresses[3*i], Admin: addresses[3*i+1], Command: program}
		a.nodes = append(a.nodes, &node{Node: group.NewNode(name, filepath.Join(data, letter), place), http: addresses[3*i+2]})
	}
	return a, err
}
