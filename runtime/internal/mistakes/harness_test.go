package mistakes

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/client"
)

var otherBuild = flag.String("node", "", "run this build of the test app tally, such as an earlier release's")

var forceFlag = regexp.MustCompile(`--force-lead=\d+`)

var must = testkit.Must

// site is a folder in which nodes run. Those of a pair share its default witness.
type site struct {
	t       *testing.T
	ctx     context.Context
	dir     string
	program string
	ports   *launch.Group
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{t: t, dir: t.TempDir(), program: *otherBuild}
	if s.program == "" {
		s.program = launchtest.Build(t, "../../../internal/testapps/tally/node")
	}
	s.ports, _ = launchtest.NewGroup(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	s.ctx = ctx
	return s
}

func (s *site) witness() string { return filepath.Join(s.dir, "witness") }

// node is a process that may exit by itself.
type node struct {
	*launch.Process
	*site
	name, dir, listen string
	admin             admin.Node
	flags             []string
	log               *launchtest.Log // of its last start
}

func (s *site) newNode(name string, flags ...string) *node {
	addresses, err := s.ports.Addresses(2)
	must(s.t, err)
	return &node{site: s, name: name, dir: filepath.Join(s.dir, name), listen: addresses[0], admin: admin.Node{Address: addresses[1]}, flags: flags}
}

func (s *site) newPair(flags ...string) (a, b *node) {
	a = s.newNode("a")
	b = s.newNode("b")
	a.flags = append([]string{"--peer", b.listen}, flags...)
	b.flags = append([]string{"--peer", a.listen}, flags...)
	return a, b
}

// startPair returns a new pair's primary and backup.
func (s *site) startPair(flags ...string) (primary, backup *node) {
	a, b := s.newPair(flags...)
	a.start()
	b.start()
	return s.awaitPair(a, b)
}

func (s *site) awaitPair(a, b *node) (primary, backup *node) {
	s.t.Helper()
	s.await("a primary and a backup", func() bool {
		primary, backup = a, b
		if b.status().Role == admin.Primary {
			primary, backup = b, a
		}
		return primary.status().Paired && backup.status().Role == admin.Backup
	})
	return primary, backup
}

func (s *site) await(what string, condition func() bool) {
	s.t.Helper()
	must(s.t, launch.Until(s.ctx, what, condition))
}

func (n *node) start(flags ...string) {
	n.log = new(launchtest.Log)
	group, _ := launch.NewGroup(n.ctx, io.MultiWriter(n.log, n.t.Output()))
	n.t.Cleanup(group.Close)
	own := []string{"keeper", "--data", n.dir, "--listen", n.listen, "--admin", n.admin.Address, "--timeout=2s", "--log-level=warn"}
	var err error
	n.Process, err = group.Start(n.name, nil, n.program, slices.Concat(own, n.flags, flags)...)
	must(n.t, err)
}

func (n *node) stop() {
	n.t.Helper()
	if !n.Exited() {
		must(n.t, n.Stop())
	}
}

// status returns the zero Status if the node does not answer.
func (n *node) status() admin.Status {
	status, _ := n.admin.Status(n.ctx)
	return status
}

// settle waits until the node has exited, has a role, or has logged why it has none.
func (n *node) settle() {
	n.t.Helper()
	n.await(n.name+" to settle", func() bool {
		role := n.status().Role
		return n.Exited() || role == admin.Primary || role == admin.Backup || n.said("waiting for")
	})
}

func (n *node) said(text string) bool { return strings.Contains(n.log.String(), text) }

func (n *node) awaitLog(text string) {
	n.t.Helper()
	n.await(fmt.Sprintf("%s to say %q", n.name, text), func() bool { return n.said(text) })
}

// expectNotToLead fails the test if the node settles as a primary.
func (n *node) expectNotToLead() {
	n.t.Helper()
	n.settle()
	if n.status().Role == admin.Primary {
		n.t.Fatalf("%s leads", n.name)
	}
}

// followAdvice gives a node the flag that its own status offers, until the pair is in sync. It returns the primary.
func (s *site) followAdvice(a, b *node) *node {
	s.t.Helper()
	a.settle()
	b.settle()
	s.await("the advice to lead to a primary", func() bool {
		for _, n := range []*node{a, b} {
			status := n.status()
			advised := forceFlag.FindString(status.WaitsFor)
			switch {
			case status.Role == admin.Primary:
				return true
			case advised != "" && !strings.Contains(status.WaitsFor, "does not answer"):
				n.stop()
				n.start(advised)
				n.settle()
			}
		}
		return false
	})
	primary, _ := s.awaitPair(a, b)
	return primary
}

// write makes some writes, one at a time, and returns how many the node had before them.
func (n *node) write(count int) (before uint64) {
	n.t.Helper()
	calls, err := tally.Calls.Connect(n.ctx, n.listen, client.Options{})
	must(n.t, err)
	defer calls.Close()
	for i := range count {
		bumps, err := calls.Bump(n.ctx, &tally.Bump{Teller: 1})
		must(n.t, err)
		if i == 0 {
			before = bumps.Count - 1
		}
	}
	return before
}

// expectWrites makes one more write.
func (n *node) expectWrites(want uint64) {
	n.t.Helper()
	if got := n.write(1); got != want {
		n.t.Fatalf("%s serves %d writes, and %d were acked", n.name, got, want)
	}
}

// copyOf copies a folder whose files are not changing, and returns the copy's path.
func (s *site) copyOf(dir string) string {
	copied := filepath.Join(s.t.TempDir(), "copy")
	must(s.t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func (s *site) putBack(copied, dir string) {
	must(s.t, os.RemoveAll(dir))
	must(s.t, os.CopyFS(dir, os.DirFS(copied)))
}

// journalFile returns the path of the last of the journal's files that match a pattern.
func (n *node) journalFile(pattern string) string {
	paths, err := filepath.Glob(filepath.Join(n.dir, "journal", "*", pattern))
	if err != nil || len(paths) == 0 {
		n.t.Fatalf("%s has no %s: %v", n.name, pattern, err)
	}
	return slices.Max(paths)
}

// flipBit damages the journal's last segment, some tenths of the way in.
func (n *node) flipBit(tenths int) {
	path := n.journalFile("*.log")
	content, err := os.ReadFile(path)
	must(n.t, err)
	content[len(content)*tenths/10] ^= 1
	must(n.t, os.WriteFile(path, content, 0o666))
}
