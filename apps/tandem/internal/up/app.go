package up

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/tandem/internal/topology"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/shard"
)

const statusTimeout = time.Second

// app is one shard of an app, or all of one that is not split.
type app struct {
	topology.App
	shard   int
	layout  string // the --listen addresses of all its shards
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
	if a.Shards > 1 {
		flags = append(flags, "--shard", strconv.Itoa(a.shard), "--shards", a.layout)
	}
	join := func(flag string, links []topology.Subscription) {
		for _, link := range links {
			other := all[slices.IndexFunc(all, func(other *app) bool { return other.Name == link.App })]
			flags = append(flags, flag, link.Channel+"="+other.layout)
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

// newShards takes three addresses for each node.
func newShards(group *launch.Group, declared topology.App, program, addresses []string) (shards []*app, err error) {
	data, err := filepath.Abs(cmp.Or(declared.Data, "."))
	if err != nil {
		return nil, err
	}
	if err := checkShards(data, declared); err != nil {
		return nil, explain(declared, err)
	}
	layout := make(shard.Layout, max(declared.Shards, 1))
	for index := range layout {
		name, dir := declared.Name, data
		if len(layout) > 1 {
			name = fmt.Sprint(name, "-", index)
			dir = filepath.Join(data, strconv.Itoa(index))
		}
		a := &app{App: declared, shard: index, pidFile: pidFile{path: filepath.Join(dir, "primary.pid")}}
		for _, letter := range []string{"a", "b"}[:declared.NodesPerShard()] {
			place := launch.Place{Address: addresses[0], Admin: addresses[1], Command: program}
			a.nodes = append(a.nodes, &node{Node: group.NewNode(strings.TrimPrefix(name+"-"+letter, "-"), filepath.Join(dir, letter), place), http: addresses[2]})
			layout[index] = append(layout[index], place.Address)
			addresses = addresses[3:]
		}
		shards = append(shards, a)
	}
	for _, a := range shards {
		a.layout = layout.String()
	}
	return shards, nil
}

// checkShards refuses data that was made with another number of shards, some of which would be left out.
func checkShards(data string, declared topology.App) error {
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(data, name))
		return err == nil
	}
	had := 0
	for exists(strconv.Itoa(had)) {
		had++
	}
	if exists("a") {
		had = 1
	}
	if had != 0 && had != max(declared.Shards, 1) {
		return fmt.Errorf("%s has the data of %d shards; put that number back, or remove the folder to start afresh", data, had)
	}
	return nil
}
