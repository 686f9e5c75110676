package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/runtime/admin"
)

func TestMain(m *testing.M) { launchtest.Main(m, main) }

// node is a node, with the addresses of its protocols.
type node struct {
	*launch.Node
	Ports map[string]string // by flag: "http", "kestrel", "sqs"
}

// rig is a node alone, or a pair. It ends with its test.
type rig struct {
	Nodes   []*node
	Group   *launch.Group
	Context context.Context // it ends if a process dies unbidden

	t    *testing.T
	pair launch.Pair
}

// alone starts one node, with a port for each of some protocols.
func alone(t *testing.T, protocols []string, flags ...string) *rig {
	t.Helper()
	s := newRig(t)
	n, command := s.newNode(protocols, flags)
	var err error
	n.Node, err = s.Group.StartAlone(s.Context, "q", t.TempDir(), command...)
	s.must(err)
	s.awaitPorts(n)
	return s
}

// pair starts two nodes, and waits until they are in sync.
func pair(t *testing.T, protocols []string, flags ...string) *rig {
	t.Helper()
	s := newRig(t)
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

func newRig(t *testing.T) *rig {
	s := &rig{t: t}
	t.TempDir() // so that the processes end before their folders go
	s.Group, s.Context = launchtest.NewGroup(t)
	return s
}

func (s *rig) newNode(protocols, flags []string) (n *node, command []string) {
	n, command = &node{Ports: map[string]string{}}, []string{os.Args[0], "serve", "--timeout=3s", "--log-level=warn"}
	for i, address := range s.addresses(len(protocols)) {
		n.Ports[protocols[i]], command = address, append(command, "--"+protocols[i], address)
	}
	s.Nodes = append(s.Nodes, n)
	return n, slices.Concat(command, flags)
}

func (s *rig) addresses(count int) []string {
	addresses, err := s.Group.Addresses(count)
	s.must(err)
	return addresses
}

func (s *rig) awaitPorts(n *node) {
	for _, address := range n.Ports {
		s.must(launch.AwaitPort(s.Context, address))
	}
}

// Address returns that of a protocol, on the first node.
func (s *rig) Address(protocol string) string { return s.Nodes[0].Ports[protocol] }

// Roles waits until a pair is in sync.
func (s *rig) Roles() (primary, backup *node) {
	s.t.Helper()
	leader, _, err := s.pair.Roles(s.Context)
	if s.must(err); leader == s.Nodes[0].Node {
		return s.Nodes[0], s.Nodes[1]
	}
	return s.Nodes[1], s.Nodes[0]
}

// Restart starts again nodes that have been killed or stopped, and waits until all are serving or in sync.
func (s *rig) Restart(nodes ...*node) {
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
func (s *rig) Compare() {
	s.t.Helper()
	s.must(s.pair.Compare(s.Context))
}

func (s *rig) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func need(t *testing.T, program string) {
	t.Helper()
	_, err := exec.LookPath(program)
	launchtest.Need(t, err)
}

// run returns what a program prints, and fails the test if it fails.
func run(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	var stderr strings.Builder
	command.Env, command.Stderr = append(os.Environ(), env...), &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", program, args, err, output, &stderr)
	}
	return string(output)
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %.300q, want %.300q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in %.2000q", part, text)
		}
	}
}

// until waits for something that the server does by itself.
func (s *rig) until(what string, condition func() bool) {
	s.t.Helper()
	s.must(launch.Until(s.Context, what, condition))
}

func (s *rig) dial(protocol string) net.Conn {
	s.t.Helper()
	conn, err := new(net.Dialer).DialContext(s.Context, "tcp", s.Address(protocol))
	s.must(err)
	s.t.Cleanup(func() { conn.Close() })
	s.must(conn.SetDeadline(time.Now().Add(time.Minute)))
	return conn
}

// exchange sends some bytes and no more, and returns all that comes back.
func (s *rig) exchange(protocol, text string) string {
	s.t.Helper()
	conn := s.dial(protocol)
	defer conn.Close()
	_, err := io.WriteString(conn, text)
	s.must(errors.Join(err, conn.(*net.TCPConn).CloseWrite()))
	answer, err := io.ReadAll(conn)
	s.must(err)
	return string(answer)
}

// request returns a response's status and body. Headers are names and values in turn.
func (s *rig) request(protocol, method, path, body string, headers ...string) (int, string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.Context, method, "http://"+s.Address(protocol)+path, strings.NewReader(body))
	s.must(err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Close = true // the node may be another by the next
	response, err := http.DefaultTransport.RoundTrip(request)
	s.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	s.must(err)
	return response.StatusCode, string(text)
}

// call is a request to the HTTP port that must succeed.
func (s *rig) call(method, path, body string, headers ...string) string {
	s.t.Helper()
	status, text := s.request("http", method, path, body, headers...)
	if status >= 300 {
		s.t.Fatalf("%s %s: %d %s", method, path, status, text)
	}
	return text
}
