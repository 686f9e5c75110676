package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/apps/tandem/internal/topology"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

const counterNode = "../../examples/counter/node"

// freePairPort returns a --port whose six ports are free. It claims them as
// launch.Group.Addresses does, so that other tests keep away.
func freePairPort(t *testing.T) int {
	group, _ := launch.NewGroup(t.Context(), io.Discard)
	t.Cleanup(group.Close)
	claim := func(port int) bool {
		udp, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err != nil {
			return false
		}
		t.Cleanup(func() { udp.Close() })
		tcp, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		return err == nil && tcp.Close() == nil
	}
	for {
		addresses, err := group.Addresses(1)
		must(t, err)
		first := int(netip.MustParseAddrPort(addresses[0]).Port())
		free := first < 31000 // the rest stay below the ports of outgoing connections
		for _, port := range (topology.App{Port: first}).Ports()[1:] {
			free = free && claim(port)
		}
		if free {
			return first
		}
	}
}

// transcript is what a running command has printed so far.
type transcript struct{ launchtest.Log }

// awaitSync waits until the pair has come into sync so many times.
func (s *transcript) awaitSync(ctx context.Context, times int) error {
	return s.await(ctx, "The pair is in sync", times)
}

func (s *transcript) await(ctx context.Context, phrase string, times int) error {
	return launch.Await(ctx, phrase, func(context.Context) error {
		if text := s.String(); strings.Count(text, phrase) < times {
			return fmt.Errorf("it has printed:\n%s", text)
		}
		return nil
	})
}

// runUntilStopped runs a command until stop is called. Its context ends with the command's error.
func runUntilStopped(t *testing.T, args ...string) (ctx context.Context, printed *transcript, stop func() error) {
	ctx, cancel := context.WithCancelCause(t.Context())
	printed, ended := new(transcript), make(chan error, 1)
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(printed)
	root.SetErr(printed)
	root.SilenceUsage = true
	go func() {
		err := root.ExecuteContext(ctx)
		cancel(err)
		ended <- err
	}()
	stop = sync.OnceValue(func() error { cancel(nil); return <-ended })
	t.Cleanup(func() { _ = stop() })
	return ctx, printed, stop
}

func TestAPairKeepsItsStateThroughAKillAndARestart(t *testing.T) {
	data, scratch, port := t.TempDir(), t.TempDir(), freePairPort(t)
	t.Setenv("TMPDIR", scratch)
	args, pidFile := []string{"pair", counterNode, "--data", data, "--port", strconv.Itoa(port)}, filepath.Join(data, "primary.pid")
	addOne := func(want int) {
		t.Helper()
		got, err := tandem(t.Context(), "send", fmt.Sprintf(":%d,:%d", port+1000, port+1001), "adds", "Add", `{"name":"n","amount":1}`)
		if err != nil || !strings.Contains(got, fmt.Sprintf(`"value":%d}`, want)) {
			t.Fatalf("got %s, error %v; want %d", got, err, want)
		}
	}

	ctx, printed, stop := runUntilStopped(t, args...)
	must(t, printed.awaitSync(ctx, 1))
	addOne(1)
	pidText, err := os.ReadFile(pidFile)
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(pidText)))
	if err != nil || !strings.HasSuffix(printed.String(), " "+string(pidText)) {
		t.Fatalf("the pid file has %q, after:\n%s", pidText, printed)
	}
	primary, err := os.FindProcess(pid)
	must(t, err)
	must(t, primary.Kill())
	addOne(2)
	must(t, printed.awaitSync(ctx, 2))
	must(t, stop())

	// This also shows that the first run has let go of its ports and folders.
	ctx, printed, stop = runUntilStopped(t, args...)
	must(t, printed.awaitSync(ctx, 1))
	addOne(3)
	must(t, stop())
	left, _ := os.ReadDir(scratch)
	if _, err := os.Stat(pidFile); err == nil || len(left) > 0 {
		t.Errorf("left behind: %v; the pid file's error is %v", left, err)
	}
}

func TestAPairStartsFromAGzippedBackupInEitherFolder(t *testing.T) {
	old, data, port := t.TempDir(), t.TempDir(), freePairPort(t)
	addOne := func(dir, want string) {
		t.Helper()
		ctx, printed, stop := runUntilStopped(t, "pair", counterNode, "--data", dir, "--port", strconv.Itoa(port))
		must(t, printed.awaitSync(ctx, 1))
		if got, err := tandem(ctx, "send", fmt.Sprint(":", port+1000), "adds", "Add", `{"name":"n","amount":1}`); !strings.Contains(got, want) {
			t.Errorf("got %s, error %v; want %s", got, err, want)
		}
		must(t, stop())
	}
	addOne(old, `"value":1}`)
	plain, err := tandem(t.Context(), "backup", filepath.Join(old, "a"), "-", "--from", "now")
	must(t, err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(packer, plain)
	must(t, packer.Close())
	file := filepath.Join(old, "backup.gz")
	must(t, os.WriteFile(file, packed.Bytes(), 0o600))
	_, err = tandem(t.Context(), "restore", file, filepath.Join(data, "b"))
	must(t, err)
	addOne(data, `"value":2}`)
}

func TestAPairThatCannotStartSaysWhy(t *testing.T) {
	port, busyPort := freePairPort(t), freePairPort(t)
	busy, err := new(net.ListenConfig).Listen(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", busyPort+1001))
	must(t, err)
	defer busy.Close()
	for line, want := range map[string]string{
		fmt.Sprint(counterNode, " --port ", busyPort): fmt.Sprintf("port %d is not free", busyPort+1001),
		counterNode + " --port 65000":                 "--port must be",
		counterNode + " -- --timeout 1ms":             "--timeout must be",
		counterNode + " -- --help":                    "ended without starting",
		counterNode + " -- --data=x":                  "its own --data",
		"../../examples/counter":                      "must be an app's main package",
		"one two":                                     "give one package",
	} {
		ctx, printed, stop := runUntilStopped(t, append([]string{"pair", "--data", t.TempDir(), "--port", strconv.Itoa(port)}, strings.Fields(line)...)...)
		started := printed.awaitSync(ctx, 1) == nil
		if err := stop(); started || err == nil || !strings.Contains(printed.String(), want) {
			t.Errorf("%s: got error %v, want %q in:\n%s", line, err, want, printed)
		}
	}
}
