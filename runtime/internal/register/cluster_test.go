package register_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// cluster is a real etcd, whose members are processes.
type cluster struct {
	t       *testing.T
	ctx     context.Context
	group   *launch.Group
	etcd    string
	clients []string // the members' addresses
	flags   [][]string
	members []*launch.Process
}

func findEtcd(t *testing.T) string {
	cache, _ := os.UserCacheDir()
	program, err := exec.LookPath(filepath.Join(cache, "tandem", "peers", "etcd", "bin", "etcd"))
	if err != nil {
		if program, err = exec.LookPath("etcd"); err != nil {
			launchtest.Need(t, fmt.Errorf("%w; .ci/install.d/etcd installs it", err))
		}
	}
	return program
}

func startCluster(t *testing.T, size int, scheme string, flags ...string) *cluster {
	c := &cluster{t: t, etcd: findEtcd(t), members: make([]*launch.Process, size)}
	dir := t.TempDir()
	c.group, c.ctx = launchtest.NewGroup(t)
	addresses, err := c.group.Addresses(2 * size)
	must(t, err)
	c.clients = addresses[:size]
	var peers []string
	for i, address := range addresses[size:] {
		peers = append(peers, fmt.Sprintf("m%d=http://%s", i, address))
	}
	for i, peer := range peers {
		name, peerURL, _ := strings.Cut(peer, "=")
		c.flags = append(c.flags, append([]string{
			"--name", name, "--data-dir", filepath.Join(dir, name), "--logger=zap", "--log-level=error",
			"--listen-client-urls", scheme + c.clients[i], "--advertise-client-urls", scheme + c.clients[i],
			"--listen-peer-urls", peerURL, "--initial-advertise-peer-urls", peerURL, "--initial-cluster", strings.Join(peers, ","),
		}, flags...))
		c.start(i)
	}
	return c
}

func (c *cluster) start(member int) {
	var err error
	c.members[member], err = c.group.Start(fmt.Sprint("etcd", member), nil, c.etcd, c.flags[member]...)
	must(c.t, err)
}

// control runs etcd's own client, and returns what it prints.
func (c *cluster) control(args ...string) string {
	c.t.Helper()
	return c.controlWithInput("", args...)
}

func (c *cluster) controlWithInput(input string, args ...string) string {
	c.t.Helper()
	command := exec.CommandContext(c.ctx, filepath.Join(filepath.Dir(c.etcd), "etcdctl"), append([]string{"--endpoints", strings.Join(c.clients, ",")}, args...)...)
	var complaints strings.Builder
	command.Stdin, command.Stderr = strings.NewReader(input), &complaints
	output, err := command.Output()
	if err != nil {
		c.t.Fatalf("%s: %v\n%s", command, err, &complaints)
	}
	return string(output)
}

// leader returns the number of the member that leads.
func (c *cluster) leader() int {
	const leadsColumn = 4
	lines := strings.Split(strings.TrimSpace(c.control("endpoint", "status")), "\n")
	for _, line := range lines {
		if columns := strings.Split(line, ", "); len(columns) > leadsColumn && columns[leadsColumn] == "true" {
			return slices.Index(c.clients, columns[0])
		}
	}
	c.t.Fatalf("no member leads: %q", lines)
	return 0
}

// from returns the members' addresses, starting with one.
func (c *cluster) from(first int) []string {
	first %= len(c.clients)
	return slices.Concat(c.clients[first:], c.clients[:first])
}

func openEtcd(t *testing.T, name string, access register.EtcdAccess, members ...string) *register.Etcd {
	t.Helper()
	r, err := register.NewEtcd(register.EtcdURL{Members: members, Prefix: "/tandem"}, name, access)
	must(t, err)
	return r
}

// awaitRead returns what a register holds, once its witness is up.
func awaitRead(ctx context.Context, t *testing.T, r register.Register) (held register.Value) {
	t.Helper()
	must(t, launch.Await(ctx, "the witness", func(context.Context) (err error) { held, err = r.Read(); return err }))
	return held
}
