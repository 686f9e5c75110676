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
	program []string
	nodes   []*node
	roles   roles
	pidFile pidFile
}

// roles has the pid of the process in each role, or 0.
type roles struct{ primary, backup int }

// node is one of an app's nodes, through all its restarts.
type node struct {
	name, dir           string
	listen, admin, http string

	service *launch.Service // nil until it has been started
	pid     int
	role    admin.Role // empty until the process with that pid has answered
}

// start waits for each node to answer before it starts the next, so that a mistake is reported once.
// One with data goes first: an empty one would found a new cluster beside a restored folder.
func (a *app) start(ctx context.Context, group *launch.Group, all []*app) (err error) {
	first := max(0, slices.IndexFunc(a.nodes, (*node).hasData))
	for turn := range a.nodes {
		i := (first + turn) % len(a.nodes)
		n := a.nodes[i]
		if n.service, err = group.Keep(n.name, a.command(i, all)...); err != nil {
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

func (a *app) command(i int, all []*app) []string {
	n := a.nodes[i]
	command := append(slices.Clone(a.program), "--data", n.dir, "--listen", n.listen, "--admin", n.admin, "--http", n.http, "--log-level", "warn")
	if !a.Alone {
		command = append(command, "--peer", a.nodes[1-i].listen)
	}
	for _, subscription := range a.Subscriptions {
		source := all[slices.IndexFunc(all, func(other *app) bool { return other.Name == subscription.App })]
		var addresses []string
		for _, n := range source.nodes {
			addresses = append(addresses, n.listen)
		}
		command = append(command, "--subscribe", subscription.Channel+"="+strings.Join(addresses, ","))
	}
	for _, flag := range a.Flags {
		command = append(command, flag.Text)
	}
	return command
}

func (n *node) hasData() bool {
	files, _ := os.ReadDir(n.dir)
	return len(files) > 0
}

// poll asks for the node's role. A live one that does not answer keeps its last.
func (n *node) poll(ctx context.Context) {
	process := n.service.Process()
	if process.PID() != n.pid || process.Exited() {
		n.pid, n.role = process.PID(), ""
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	if status, err := (admin.Node{Address: n.admin}).Status(ctx); err == nil && !process.Exited() {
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

// stop stops the primary last, which spares it a hand-over.
func (a *app) stop() (err error) {
	nodes := slices.Clone(a.nodes)
	if nodes[0].role == admin.Primary {
		slices.Reverse(nodes)
	}
	for _, n := range nodes {
		if n.service == nil {
			continue
		}
		// One that has not answered may not yet listen for signals, and has nothing to save.
		if failure := n.service.Stop(); n.role != "" && n.pid == n.service.Process().PID() {
			err = errors.Join(err, failure)
		}
	}
	return errors.Join(err, a.pidFile.set(0))
}

// newApp takes three addresses for each node.
func newApp(declared topology.App, addresses []string) (*app, error) {
	data, err := filepath.Abs(cmp.Or(declared.Data, "."))
	a := &app{App: declared, pidFile: pidFile{path: filepath.Join(data, "primary.pid")}}
	for i, letter := range []string{"a", "b"}[:declared.Nodes()] {
		own := addresses[3*i:]
		a.nodes = append(a.nodes, &node{
			name: strings.TrimPrefix(declared.Name+"-"+letter, "-"), dir: filepath.Join(data, letter),
			listen: own[0], admin: own[1], http: own[2],
		})
	}
	return a, err
}
