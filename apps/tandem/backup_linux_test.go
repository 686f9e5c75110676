package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

// These tests kill the commands, and fill their disk.

func expectEmpty(t *testing.T, dir string) {
	t.Helper()
	left, err := os.ReadDir(dir)
	if err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, error %v", left, err)
	}
}

// expectRefusal starts a node, which must exit at once.
func expectRefusal(t *testing.T, dir, want string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	output, err := exec.CommandContext(ctx, self, "clearing", "--data", dir, "--listen", ":0").CombinedOutput()
	if err == nil || !strings.Contains(string(output), want) {
		t.Errorf("a node on %s got error %v, want %q in:\n%s", dir, err, want, output)
	}
}

func TestNoNodeStartsWhereARestoreWasKilled(t *testing.T) {
	t.Parallel()
	live := newSystem(t).start()
	must(t, live.send(100))
	file := live.backUp()
	content, err := os.ReadFile(file)
	must(t, err)
	target := filepath.Join(t.TempDir(), "new")
	// The restore is killed before its first byte, and then before its last.
	for _, stage := range []struct {
		size int
		made string
	}{{0, "."}, {len(content) - 1, "bank.0/node.json"}} {
		pipe := filepath.Join(t.TempDir(), "pipe")
		must(t, syscall.Mkfifo(pipe, 0o600))
		restore, err := live.group.Start("restore", nil, self, "tandem", "restore", pipe, target)
		must(t, err)
		input, err := os.OpenFile(pipe, os.O_WRONLY, 0) // which waits until the restore has opened it
		must(t, err)
		_, err = input.Write(content[:stage.size])
		must(t, err)
		if stage.size > 0 {
			must(t, launch.Await(live.ctx, stage.made, func(context.Context) error {
				_, err := os.Stat(filepath.Join(target, stage.made))
				return err
			}))
		}
		restore.Kill()
		must(t, input.Close())
		expectRefusal(t, target, "has not finished")
		expectRefusal(t, filepath.Join(target, "clearing"), "has not finished")
	}

	_, err = tandem(live.ctx, "restore", file, target)
	must(t, err)
	expectRefusal(t, target, "holds a restored system")
	_, err = tandem(live.ctx, "journal", "verify", filepath.Join(target, "clearing"))
	must(t, err)
	_, err = tandem(live.ctx, "restore", file, target)
	expectError(t, err, "is not empty")
}

// hasOpenIn reports whether a process has a file open in a folder, even one with no name.
func hasOpenIn(process *launch.Process, dir string) bool {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", process.PID()))
	for _, descriptor := range descriptors {
		path, _ := os.Readlink(descriptor)
		if filepath.Dir(path) == dir {
			return true
		}
	}
	return false
}

func TestAKilledBackupLeavesNothing(t *testing.T) {
	t.Parallel()
	group, ctx := launchtest.NewGroup(t)
	node, err := group.StartAlone(ctx, "clearing", t.TempDir(), self, "clearing")
	must(t, err)
	dir := t.TempDir()
	must(t, node.Signal(syscall.SIGSTOP)) // so that the backup waits, with its file open
	backup, err := group.Start("backup", nil, self, "tandem", "backup", "--admin", node.Admin.Address, filepath.Join(dir, "killed"))
	must(t, err)
	must(t, launch.Until(ctx, "the backup's file", func() bool { return hasOpenIn(backup, dir) }))
	backup.Kill()

	// A file system that cannot make a file without a name is cleaned by the next backup.
	must(t, node.Signal(syscall.SIGCONT))
	next := filepath.Join(dir, "next")
	summaryOf(ctx, t, "backup", node.Dir, next)
	must(t, os.Remove(next))
	expectEmpty(t, dir)
}

func TestAFullDiskLeavesNoBackupAndNoFolder(t *testing.T) {
	t.Parallel()
	live := newSystem(t).start()
	must(t, live.send(2000))
	dir := t.TempDir()
	for _, args := range [][]string{
		{"backup", adminFlag(live.shards...), adminFlag(live.clearing), filepath.Join(dir, "system")},
		{"backup", live.shards[0][0].Dir, filepath.Join(dir, "folder")},
		{"restore", live.backUp(), filepath.Join(dir, "restored")},
	} {
		limited := append([]string{"-c", `ulimit -f 8 && exec "$0" tandem "$@"`, self}, args...)
		output, err := exec.CommandContext(live.ctx, "sh", limited...).CombinedOutput()
		if err == nil || !strings.Contains(string(output), "file too large") || !strings.Contains(string(output), dir) {
			t.Errorf("%v: got error %v, with %s", args, err, output)
		}
		expectEmpty(t, dir)
	}
	must(t, live.send(100))
	live.expectSettled(2100)
}
