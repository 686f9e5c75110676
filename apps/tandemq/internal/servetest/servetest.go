// Package servetest runs tandemq's nodes as processes, for tests. Each is the test's
// own binary, which spares linking another: a package's TestMain must call Main.
package servetest

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"testing"

	"github.com/tandem-platform/tandem/apps/launch"
	"github.com/tandem-platform/tandem/apps/tandemq/server"
	"github.com/tandem-platform/tandem/runtime/admin"
)

const asNode = "serve"

// Main runs the tests or, in a process that one of them has started, a node.
func Main(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != asNode {
		os.Exit(m.Run())
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := server.Run(ctx, os.Args[2:], os.Stderr)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Node is a node, with the addresses of its protocols.
type Node struct {
	*launch.Node
	Ports map[string]string // by flag: "http", "kestrel", "sqs"
}

// Server is a node alone, or a pair. It ends with its test.
type Server struct {
	Nodes   []*Node
	Group   *launch.Group
	Context context.Context // it ends if a process dies unbidden

	t    *testing.T
	pair launch.Pair
}

// Alone starts one node, with a port for each of some protocols.
func Alone(t *testing.T, protocols []string, flags ...string) *Server {
	t.Helper()
	s := newServer(t)
	n, command := s.newNode(protocols, flags)
	var err error
	n.Node, err = s.Group.StartAlone(s.Context, "q", t.TempDir(), command...)
	s.must(err)
	s.awaitPorts(n)
	return s
}

// Pair starts two nodes, and waits until they are in sync.
func Pair(t *testing.T, protocols []string, flags ...string) *Server {
	t.Helper()
	s := newServer(t)
	var places [2]launch.Place
	for i := range places {
		addresses := s.addresses(2)
		_, command := s.newNode(protocols, flags)
		places[i] = launch.Place{Address: addresses[0], Admin: addresses[1], Command: command}
	}
	s.pair = s.Group.NewPairAt("q", t.TempDir(), places)
	s.must(s.pair.Start(s.Context))
	for i, n := range s.Nodes {
		n.Node = s.pair[i]
		s.awaitPorts(n)
	}
	return s
}

func newServer(t *testing.T) *Server {
	s := &Server{t: t}
	t.TempDir() // so that the processes end before their folders go
	s.Group, s.Context = launch.NewGroup(t.Context(), t.Output())
	t.Cleanup(s.Group.Close)
	return s
}

func (s *Server) newNode(protocols, flags []string) (n *Node, command []string) {
	n, command = &Node{Ports: map[string]string{}}, []string{os.Args[0], asNode, "--timeout=3s", "--log-level=warn"}
	for i, address := range s.addresses(len(protocols)) {
		n.Ports[protocols[i]], command = address, append(command, "--"+protocols[i], address)
	}
	s.Nodes = append(s.Nodes, n)
	return n, slices.Concat(command, flags)
}

func (s *Server) addresses(count int) []string {
	addresses, err := s.Group.Addresses(count)
	s.must(err)
	return addresses
}

func (s *Server) awaitPorts(n *Node) {
	for _, address := range n.Ports {
		s.must(launch.AwaitPort(s.Context, address))
	}
}

// Address returns that of a protocol, on the first node.
func (s *Server) Address(protocol string) string { return s.Nodes[0].Ports[protocol] }

// Roles waits until a pair is in sync.
func (s *Server) Roles() (primary, backup *Node) {
	s.t.Helper()
	leader, _, err := s.pair.Roles(s.Context)
	if s.must(err); leader == s.Nodes[0].Node {
		return s.Nodes[0], s.Nodes[1]
	}
	return s.Nodes[1], s.Nodes[0]
}

// Restart starts again nodes that have been killed or stopped, and waits until all are serving or in sync.
func (s *Server) Restart(nodes ...*Node) {
	s.t.Helper()
	for _, n := range nodes {
		s.must(n.Start())
	}
	if len(s.Nodes) == 1 {
		s.must(s.Nodes[0].Await(s.Context, func(status admin.Status) bool { return status.Role == admin.Primary }))
	} else {
		s.Roles()
	}
	for _, n := range nodes {
		s.awaitPorts(n)
	}
}

// Compare fails the test unless the nodes of a pair have the same state.
func (s *Server) Compare() {
	s.t.Helper()
	s.must(s.pair.Compare(s.Context))
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
