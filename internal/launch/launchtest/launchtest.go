// Package launchtest helps Tandem's own tests to run real programs.
package launchtest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
)

// Build builds a main package, and returns the program's path.
func Build(t *testing.T, pkg string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program.exe") // Windows needs the suffix
	if err := launch.Build(t.Context(), pkg, program); err != nil {
		t.Fatal(err)
	}
	// "go test" reuses a result until something that the test itself has read changes.
	folders, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", pkg).Output()
	if err != nil {
		t.Fatalf("listing what %s imports: %v", pkg, err)
	}
	for folder := range strings.Lines(string(folders)) {
		if _, err := os.ReadDir(strings.TrimSpace(folder)); err != nil {
			t.Fatal(err)
		}
	}
	return program
}

// Main is a TestMain that runs main instead when given a command, so that os.Args[0] is the program and no other need be linked.
func Main(m *testing.M, main func()) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		main()
		os.Exit(0)
	}
	m.Run()
}

// NewGroup returns a group that logs to the test, and ends with it.
func NewGroup(t *testing.T) (*launch.Group, context.Context) {
	t.TempDir() // so that the test's folders are deleted after its processes have ended
	group, ctx := launch.NewGroup(t.Context(), t.Output())
	t.Cleanup(group.Close)
	return group, ctx
}

// Need skips a test if something is missing from the machine, or fails it if CI=true.
func Need(t *testing.T, missing error) {
	t.Helper()
	if missing != nil && os.Getenv("CI") == "true" {
		t.Fatal(missing)
	} else if missing != nil {
		t.Skip(missing)
	}
}

// UnderLimit returns the start of a command that runs a program under a resource limit, such as
// "--nofile=1024". It skips the test where that cannot be done.
func UnderLimit(t *testing.T, limit string) []string {
	t.Helper()
	command := []string{"env", "-u", "GOGC", "-u", "GOMEMLIMIT", "prlimit", limit}
	Need(t, exec.CommandContext(t.Context(), command[0], append(command[1:], "true")...).Run())
	return command
}

// UnderMemoryCap is UnderLimit for the memory that each process may map for writing, whether or not it has touched it.
func UnderMemoryCap(t *testing.T, mebibytes int) []string {
	t.Helper()
	return UnderLimit(t, fmt.Sprint("--data=", mebibytes<<20))
}

// HalfSend opens connections that each send some bytes and then nothing more, and last until the test ends.
// It returns once all have been sent, or the server has stopped taking them for a moment.
func HalfSend(t *testing.T, address string, connections int, parts ...[]byte) {
	t.Helper()
	var sending sync.WaitGroup
	defer sending.Wait()
	for range connections {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		sending.Go(func() { sendUntilStalled(conn, parts) })
	}
}

func sendUntilStalled(conn net.Conn, parts [][]byte) {
	const pieceBytes, stall = 256 << 10, 500 * time.Millisecond
	for _, part := range parts {
		for piece := range slices.Chunk(part, pieceBytes) {
			_ = conn.SetWriteDeadline(time.Now().Add(stall)) // if it is closed, so is the write
			if _, err := conn.Write(piece); err != nil {
				return
			}
		}
	}
}

// Log keeps what is written to it, and may be read meanwhile.
type Log struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (l *Log) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.String()
}
