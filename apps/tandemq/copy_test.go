package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
)

// flaky returns an address that leads to another, and breaks each connection after about 3 MB either way.
func (s *rig) flaky(target string) string {
	listener, err := new(net.ListenConfig).Listen(s.Context, "tcp", "127.0.0.1:0")
	s.must(err)
	s.t.Cleanup(func() { listener.Close() })
	pass := func(to, from net.Conn) {
		_, _ = io.CopyN(to, from, 3_000_001) // however it ends
		to.Close()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := new(net.Dialer).DialContext(s.Context, "tcp", target); err != nil {
				near.Close()
			} else {
				go pass(near, far)
				go pass(far, near)
			}
		}
	}()
	return listener.Addr().String()
}

// fill sends about 100 kB in each batch.
func (s *rig) fill(queue string, first, batches int) {
	for batch := first; batch < first+batches; batch++ {
		var lines strings.Builder
		for i := range 200 {
			fmt.Fprintln(&lines, numbered(batch, 400+i))
		}
		s.call("POST", "/v1/queues/"+queue+"?lines", lines.String(), "Content-Type", "text/x-test")
	}
}

func (s *rig) lines(queue string) string {
	_, text := s.request("http", "GET", "/v1/queues/"+queue+"?format=lines", "")
	return text
}

// refusal runs the program, and returns what it says as it fails.
func refusal(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), os.Args[0], args...).CombinedOutput()
	if err == nil {
		t.Fatalf("%q did not fail: %s", args, output)
	}
	return string(output)
}

func TestReplicatingInTiersOverFlakyLinks(t *testing.T) {
	t.Parallel()
	edge, region, centre := alone(t, onlyHTTP), alone(t, onlyHTTP), alone(t, onlyHTTP)
	start := func(args ...string) *launch.Process {
		process, err := edge.Group.Start("replicate", nil, os.Args[0], append([]string{"replicate", "--log-level=error"}, args...)...)
		edge.must(err)
		return process
	}
	push := []string{"--from", edge.Address("http"), "--to", edge.flaky(region.Address("http")), "--only=orders*", "--except=*.tmp"}
	start("--from", edge.flaky(region.Address("http")), "--to", centre.Address("http"), "--prefix=east.")
	edge.fill("orders.tmp", 0, 1)
	edge.fill("logs", 0, 1)
	edge.fill("orders", 0, 80)
	pusher := start(push...)
	region.until("the copy to begin", func() bool { return strings.Contains(region.call("GET", "/v1/queues", ""), "orders") })
	pusher.Kill()
	start(push...)
	edge.fill("orders", 80, 20)
	region.Nodes[0].Kill()
	region.Restart(region.Nodes[0])
	edge.fill("orders", 100, 20)

	centre.until("the last message", func() bool { return strings.Contains(centre.call("GET", "/v1/queues", ""), `"next":24001,`) })
	same(t, "the copy of the copy", centre.lines("east.orders"), edge.lines("orders"))
	contains(t, centre.call("GET", "/v1/queues/east.orders?last=1", ""), `"type":"text/x-test"`)
	same(t, "the queues that were copied", strings.Count(region.call("GET", "/v1/queues", ""), `"name"`), 1)
	contains(t, refusal(t, "replicate", "--once", "--from", region.Address("http"), "--to", edge.Address("http")), "its own messages back")
}

func TestRsyncIsABackup(t *testing.T) {
	t.Parallel()
	need(t, "rsync")
	disks, backup := []string{t.TempDir(), t.TempDir()}, t.TempDir()
	source, restored := alone(t, onlyHTTP, "--retain-in", disks[0], "--retain-in", disks[1]), alone(t, onlyHTTP)
	source.call("PUT", "/v1/queues/q/settings", `{"keep_bytes": 4000000}`) // which makes its segments small
	source.fill("q", 0, 12)
	source.must(source.Nodes[0].Stop())
	source.Restart(source.Nodes[0])
	for _, disk := range disks {
		if files, _ := filepath.Glob(disk + "/*/*.seg"); len(files) == 0 {
			t.Errorf("%s has no segment", disk)
		}
		run(t, nil, "rsync", "-a", disk+"/", backup)
	}
	files, err := filepath.Glob(backup + "/*/*.seg")
	source.must(err)
	last, err := os.Stat(files[len(files)-1])
	source.must(errors.Join(err, os.Truncate(files[len(files)-1], last.Size()-1))) // as if it was being written

	whole, err := os.ReadFile(files[1])
	source.must(errors.Join(err, os.WriteFile(files[1], whole[:len(whole)/2], 0o600)))
	to := "--to=" + restored.Address("http")
	contains(t, refusal(t, "import", backup, to), files[1], "cut short")
	whole[len(whole)-1000]++
	source.must(os.WriteFile(files[1], whole, 0o600))
	contains(t, refusal(t, "import", backup, to), files[1], "offset", "checksum")
	whole[len(whole)-1000]--
	source.must(os.WriteFile(files[1], whole, 0o600))
	run(t, nil, os.Args[0], "import", backup, to)
	if got := restored.lines("q"); !strings.HasPrefix(source.lines("q"), got) || strings.Count(got, "\n") < 2200 {
		t.Fatalf("%d lines were restored, or not the right ones", strings.Count(got, "\n"))
	}
	contains(t, run(t, nil, os.Args[0], "import", backup, to), "messages copied: 0;")

	source.fill("q", 12, 6)
	run(t, nil, os.Args[0], "replicate", "--once", "--from", source.Address("http"), to)
	same(t, "after the replicator has gone on from there", restored.lines("q"), source.lines("q"))
	closed, _ := filepath.Glob(filepath.Dir(disks[0]) + "/00[12]/*/" + filepath.Base(files[1]))
	now, err := os.ReadFile(closed[0])
	source.must(err)
	same(t, "a closed segment", string(now), string(whole))
}
