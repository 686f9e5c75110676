package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/inspect"
)

// sendNumbered sends numbered lines to the queue q, whose segments close at 64 KiB, and returns them all.
func (s *rig) sendNumbered(batches int) string {
	s.call("PUT", "/v1/queues/q/settings", `{"keep_bytes": 500000}`)
	var all strings.Builder
	for batch := range batches {
		start := all.Len()
		for i := range 10 {
			fmt.Fprintf(&all, "<%d> %s\n", 10*batch+i+1, strings.Repeat("x", 1000))
		}
		s.call("POST", "/v1/queues/q?lines", all.String()[start:])
	}
	return all.String()
}

// segmentWith waits until one of a node's files has a message, and returns it.
func (s *rig) segmentWith(n *node, message int) (path string, offset int) {
	s.until("the message to be in a file", func() bool {
		paths, _ := filepath.Glob(filepath.Join(n.Dir, "retained", "*.seg"))
		for _, path = range paths {
			content, _ := os.ReadFile(path)
			offset = bytes.Index(content, fmt.Appendf(nil, "<%d>", message))
			if offset >= 0 {
				return true
			}
		}
		return false
	})
	return path, offset
}

func (s *rig) flipBitIn(n *node, message int) {
	path, offset := s.segmentWith(n, message)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	s.must(err)
	defer file.Close()
	_, err = file.WriteAt([]byte{'<' ^ 1}, int64(offset))
	s.must(err)
}

func (s *rig) deleteSegmentWith(n *node, message int) {
	path, _ := s.segmentWith(n, message)
	s.must(os.Remove(path))
}

func (s *rig) verify(n *node) string {
	var out strings.Builder
	err := inspect.Folder{Dir: n.Dir}.Verify(s.Context, &out)
	return fmt.Sprint(out.String(), "error: ", err)
}

func (s *rig) awaitStorage(n *node, condition func(admin.Storage) bool) {
	s.t.Helper()
	s.must(n.Await(s.Context, func(status admin.Status) bool { return condition(status.Storage) }))
}

// failOver leaves the backup as the rig's only node.
func (s *rig) failOver() {
	primary, backup := s.Roles()
	primary.Kill()
	s.must(backup.Await(s.Context, func(status admin.Status) bool { return status.Role == admin.Primary }))
	s.Nodes = []*node{backup}
}

func TestAQuietPairTakesBackAWipedBackupOverASlowLinkThatIsCut(t *testing.T) {
	t.Parallel()
	const megabytes = 16
	s := pair(t, onlyHTTP, "--timeout=500ms")
	body := strings.Repeat("0123456789", 100_000)
	for i := range megabytes {
		s.until("a write", func() bool {
			status, _ := s.request("http", "POST", fmt.Sprintf("/v1/queues/q?producer=p&sequence=%d", i+1), body)
			return status == 200
		})
	}
	primary, backup := s.Roles()
	link := launch.NewSlowLink(s.Context, 12e6) // so the copy takes several timeouts
	overLink, err := link.Forward(launch.Loopback, primary.Address)
	s.must(err)
	backup.Kill()
	s.must(os.RemoveAll(backup.Dir))
	s.must(backup.Start("--peer", overLink))
	s.until("a third of the copy", func() bool { return link.Carried() > 5e6 })
	link.Cut(0)
	s.until("two thirds of the copy", func() bool { return link.Carried() > 10e6 })
	backup.Kill()
	s.must(backup.Start("--peer", overLink))
	s.failOver()
	if carried := link.Carried(); carried > 1.5*megabytes*1e6 {
		t.Errorf("the link has carried %d bytes, so the copy did not go on from where it was", carried)
	}
	same(t, "the messages", s.lines("q"), strings.Repeat(body+"\n", megabytes))
}

func TestDamageOnABackupIsRepairedBeforeItIsNeeded(t *testing.T) {
	t.Parallel()
	s := pair(t, onlyHTTP)
	want := s.sendNumbered(30)
	_, backup := s.Roles()
	s.segmentWith(backup, 300)
	s.flipBitIn(backup, 15)
	s.deleteSegmentWith(backup, 150)
	contains(t, s.verify(backup), "00001.seg does not match its checksum", "error: 2 of 5 retained segments are damaged")
	s.must(backup.Admin.Scrub(s.Context))
	s.awaitStorage(backup, func(storage admin.Storage) bool { return storage.Found == 2 && storage.Repaired == 2 })
	contains(t, s.verify(backup), "5 retained segments", "error: <nil>")
	s.failOver()
	same(t, "the messages", s.lines("q"), want)
}

func TestVerifyFindsSegmentsThatAreSpread(t *testing.T) {
	t.Parallel()
	spread := t.TempDir()
	s := alone(t, onlyHTTP, "--retain-in", spread)
	s.sendNumbered(1)
	n := s.Nodes[0]
	s.must(n.Admin.Snapshot(s.Context))
	s.must(n.Await(s.Context, func(status admin.Status) bool { return !status.Snapshotting }))
	contains(t, s.verify(n), "1 of 1 retained segments", "give the same here")
	s.must(inspect.Folder{Dir: n.Dir}.VerifyRetainedIn(s.Context, t.Output(), []string{spread}))
}

func TestAPrimaryRepairsWhatItMeetsFromItsBackup(t *testing.T) {
	t.Parallel()
	s := pair(t, []string{"http", "kestrel"})
	want := s.sendNumbered(30)
	old, backup := s.Roles()
	s.segmentWith(backup, 300)
	s.flipBitIn(backup, 15)
	s.deleteSegmentWith(backup, 150)
	s.must(old.Admin.Switchover(s.Context))
	s.until("the switchover", func() bool {
		primary, _ := s.Roles()
		return primary == backup
	})
	conn := s.dial("kestrel")
	for line := range strings.Lines(want) {
		converse(t, conn, "get q\r\n", value("q", strings.TrimSuffix(line, "\n")))
	}
	contains(t, s.verify(backup), "error: <nil>")
}

func TestConsumersAreMovedPastDamageThatNoNodeCanMend(t *testing.T) {
	t.Parallel()
	s := pair(t, []string{"http", "kestrel"})
	lines := strings.Split(s.sendNumbered(3), "\n")
	primary, backup := s.Roles()
	s.Compare() // after a snapshot, a restart does not write the messages again from the journal
	s.must(backup.Await(s.Context, func(status admin.Status) bool { return !status.Snapshotting }))
	s.flipBitIn(primary, 15)
	s.flipBitIn(backup, 15)
	conn := s.dial("kestrel")
	for _, line := range lines[:10] {
		converse(t, conn, "get q\r\n", value("q", line))
	}
	contains(t, s.exchange("kestrel", "get q\r\n"), "SERVER_ERROR", "no node has a sound copy", "tandemq skip")
	contains(t, s.call("GET", "/v1/queues/q/info", ""), `"waiting":20`)

	s.must(backup.Stop())
	s.Nodes = []*node{primary}
	s.awaitStorage(primary, func(storage admin.Storage) bool { return storage.Damaged == 1 && storage.Lost == 0 })
	status, refusal := s.request("http", "POST", "/v1/queues/q/skipped", "")
	contains(t, fmt.Sprint(status, refusal), "424", "may have a sound copy")
	s.Nodes = []*node{primary, backup}
	s.must(backup.Start())
	s.Roles()

	same(t, "the command's output", run(t, nil, os.Args[0], "skip", "q", "--at", s.Address("http")), "messages 11 to 20 are lost, and will be skipped\n")
	s.failOver()
	conn = s.dial("kestrel")
	for _, line := range lines[20:30] {
		converse(t, conn, "get q\r\n", value("q", line))
	}
	converse(t, conn, "get q\r\n", end)
	contains(t, s.exchange("kestrel", "stats\r\n"), "STAT queue_q_skipped_items 10\r\n")
	contains(t, s.call("GET", "/v1/queues/q/skipped", ""), `{"first":11,"last":20,`)
	contains(t, s.call("GET", "/v1/queues/q", ""), `{"sequence":10,`, `{"gap":{"first":11,"last":20}}`+"\n"+`{"sequence":21,`)
}

func TestAKestrelItemThatCouldNotBeReadIsNotHeldForEver(t *testing.T) {
	t.Parallel()
	s := alone(t, []string{"kestrel", "http"})
	n := s.Nodes[0]
	converse(t, s.dial("kestrel"), set("q", "<1>")+"get q/open\r\nget q/abort\r\n", stored+value("q", "<1>")+end)
	s.must(n.Stop()) // so that the item is in no cache
	s.Restart(n)
	path, _ := s.segmentWith(n, 1)
	sound, err := os.ReadFile(path)
	s.must(err)
	s.flipBitIn(n, 1)
	contains(t, s.exchange("kestrel", "get q/open\r\n"), "SERVER_ERROR", "cannot be read")
	s.must(os.WriteFile(path, sound, 0o600))
	converse(t, s.dial("kestrel"), "get q/t=30000\r\n", value("q", "<1>"))
	contains(t, s.call("GET", "/v1/queues/q/info", ""), `"waiting":0,"in_flight":0,`)
}
