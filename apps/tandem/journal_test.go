package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/backup"
	"github.com/tandem-platform/tandem/transport/client"
)

// summaryOf runs backup or restore.
func summaryOf(ctx context.Context, t *testing.T, args ...string) (summary backup.Summary) {
	t.Helper()
	output, err := tandem(ctx, args...)
	must(t, err)
	must(t, json.Unmarshal([]byte(output), &summary))
	return summary
}

// snapshotOf returns a primary's status once it has stored a new snapshot.
func snapshotOf(ctx context.Context, t *testing.T, n *launch.Node) (status admin.Status) {
	t.Helper()
	must(t, n.Admin.Snapshot(ctx))
	must(t, n.Await(ctx, func(s admin.Status) bool { status = s; return !s.Snapshotting }))
	return status
}

// hasHash checks that the tool finds a snapshot with the hash that a node has reported.
func hasHash(ctx context.Context, t *testing.T, dir string, status admin.Status) {
	t.Helper()
	output, err := tandem(ctx, "journal", "verify", dir)
	if want := fmt.Sprintf("snapshot at record %d, hash %d\n", status.HashRecord, status.Hash); err != nil || !strings.Contains(output, want) {
		t.Fatalf("%s has %s, error %v; want %s", dir, output, err, want)
	}
}

// addFor sends Adds to the counter app, by call, and counts those that are acked.
func addFor(ctx context.Context, addresses string, acked *atomic.Int64) error {
	caller, err := client.Connect(ctx, addresses, client.Channel{Model: "counter", Name: "adds"}, client.Options{})
	if err != nil {
		return err
	}
	defer caller.Close()
	for err == nil {
		if _, err = caller.Call(ctx, "", 1, []byte("\x82\x01\xa1n\x02\x01")); err == nil { // {name: "n", amount: 1}
			acked.Add(1)
		}
	}
	return err
}

func TestABackupTakenUnderLoadRestoresAsANewCluster(t *testing.T) {
	program, dir := launchtest.Build(t, "../../examples/counter/node"), t.TempDir()
	var load sync.WaitGroup
	defer load.Wait()
	group, ctx := launchtest.NewGroup(t)
	old, err := group.NewPair("counter", filepath.Join(dir, "old"), program)
	must(t, err)
	must(t, old.Start(ctx))
	var acked atomic.Int64
	loading, stopLoad := context.WithCancel(ctx)
	defer stopLoad()
	for range 4 {
		load.Go(func() { _ = addFor(loading, old.Addresses(), &acked) }) // if it fails, the waits below do
	}
	awaitLoad := func() int64 {
		goal := acked.Load() + 1000
		must(t, old[0].Await(ctx, func(admin.Status) bool { return acked.Load() >= goal }))
		return goal
	}
	awaitLoad()
	reported := snapshotOf(ctx, t, old[0])
	awaitLoad()
	doomed := snapshotOf(ctx, t, old[0]).HashRecord // one so close to the next is not retained

	// The pipe holds this backup up while the node deletes a snapshot that it has yet to copy.
	ackedBefore := awaitLoad()
	reader, writer := io.Pipe()
	defer reader.Close()
	load.Go(func() {
		_, err := backup.Write(ctx, writer, old[0].Dir, "")
		writer.CloseWithError(err)
	})
	first := make([]byte, 1)
	_, err = reader.Read(first)
	must(t, err)
	snapshotOf(ctx, t, old[0])
	if output, err := tandem(ctx, "journal", "list", old[0].Dir); err != nil || strings.Contains(output, fmt.Sprintf("0%d.snap", doomed)) {
		t.Errorf("the snapshot at %d is still there, error %v:\n%s", doomed, err, output)
	}
	rest, err := io.ReadAll(reader)
	must(t, err)
	file := filepath.Join(dir, "piped")
	must(t, os.WriteFile(file, append(first, rest...), 0o600))
	summaryOf(ctx, t, "restore", file, filepath.Join(dir, "whole"))
	var value int64
	output, err := tandem(ctx, "journal", "state", filepath.Join(dir, "whole"), "counters/n/value")
	if err != nil || json.Unmarshal([]byte(output), &value) != nil || value < ackedBefore {
		t.Errorf("%d were acked before the backup, which has %s, error %v", ackedBefore, output, err)
	}

	file = filepath.Join(dir, "from-the-backup-node")
	taken := summaryOf(ctx, t, "backup", old[1].Dir, file)
	if got := summaryOf(ctx, t, "restore", file, filepath.Join(dir, "early"), "--at", fmt.Sprint(reported.HashRecord)); got.Hash != reported.Hash {
		t.Errorf("at record %d the node had hash %d; restored %+v", reported.HashRecord, reported.Hash, got)
	}
	restored, err := group.NewPair("counter", filepath.Join(dir, "new"), program)
	must(t, err)
	if got := summaryOf(ctx, t, "restore", file, restored[0].Dir); got.Hash != taken.Hash || got.Record != taken.Record {
		t.Errorf("backed up %+v, and restored %+v", taken, got)
	}
	refused, err := exec.CommandContext(ctx, program, "--data", restored[0].Dir, "--listen", restored[0].Address,
		"--peer", old[0].Address, "--witness", "file:"+filepath.Join(dir, "old", "witness")).CombinedOutput()
	if err == nil || !strings.Contains(string(refused), "belongs to another cluster") {
		t.Errorf("with the old witness: error %v\n%s", err, refused)
	}
	stopLoad()
	checkRestoredNodes(ctx, t, group, program, restored, reported)
}

func checkRestoredNodes(ctx context.Context, t *testing.T, group *launch.Group, program string, pair launch.Pair, original admin.Status) {
	must(t, pair.Start(ctx))
	must(t, pair.Compare(ctx))
	status := snapshotOf(ctx, t, pair[0])
	if hasHash(ctx, t, pair[0].Dir, status); status.Cluster == original.Cluster || status.Epoch < original.Epoch+1000 {
		t.Errorf("the restored pair is %+v", status)
	}

	// A node makes a record as soon as it leads, so the hash that it reports is of a later one.
	// Verifying shows that the restored records, whose hash was the original's, lead to that.
	dir := filepath.Join(pair[0].Dir, "..", "..")
	must(t, os.Rename(filepath.Join(dir, "early"), filepath.Join(dir, "alone-a")))
	alone, err := group.StartAlone(ctx, "alone", dir, program)
	must(t, err)
	hasHash(ctx, t, alone.Dir, snapshotOf(ctx, t, alone))
	if again := filepath.Join(dir, "again"); summaryOf(ctx, t, "backup", alone.Dir, again).Record <= original.HashRecord ||
		summaryOf(ctx, t, "restore", again, again+"-restored", "--at", fmt.Sprint(original.HashRecord)).Hash != original.Hash {
		t.Error("the restored node does not carry on from the original's state")
	}
}

func TestHistoryAcrossAnUpgradeAndAStop(t *testing.T) {
	programs, dir := buildVersions(t), t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	addresses, err := group.Addresses(6)
	must(t, err)
	pairOf := func(program string) launch.Pair {
		return group.NewPairAt("tally", dir, [2]launch.Place{
			{Address: addresses[0], Admin: addresses[2], Command: []string{program, "--http", addresses[4]}},
			{Address: addresses[1], Admin: addresses[3], Command: []string{program, "--http", addresses[5]}},
		})
	}
	add := func(message string) {
		_, err := tandem(ctx, "send", addresses[4]+","+addresses[5], "in", "Add", message)
		must(t, err)
	}
	old, upgraded := pairOf(programs[0]), pairOf(programs[1])
	must(t, old.Start(ctx))
	add(`{"name": "a/b", "note": "first"}`)
	must(t, old[1].Stop())
	must(t, upgraded[1].Start())
	_, _, err = upgraded.Roles(ctx)
	must(t, err)
	// The backup's snapshot has the later model, and the records after it are of the earlier.
	at := snapshotOf(ctx, t, old[0]).HashRecord
	must(t, upgraded[1].Await(ctx, func(s admin.Status) bool { return s.HashRecord == at && !s.Snapshotting }))
	add(`{"name": "a/b", "note": "second"}`)
	must(t, old[0].Stop())
	must(t, upgraded[0].Start())
	primary, _, err := upgraded.Roles(ctx)
	must(t, err)
	add(`{"name": "a/b"}`)
	hasHash(ctx, t, primary.Dir, snapshotOf(ctx, t, primary))
	add(`{"name": "a/b"}`)
	must(t, primary.Stop())

	output, err := tandem(ctx, "journal", "history", primary.Dir, "names/a%2Fb")
	must(t, err)
	lines := strings.Split(strings.TrimSpace(output), "\n")
	for i, want := range []string{
		`"message":{"name":"a/b","note":"first"}},"changes":[{"op":"insert","path":"names/a%2Fb","new":{"adds":1,"note":"first","mood":"cross"}}]`,
		`"old":{"adds":1,"note":"first"},"new":{"adds":2,"note":"second"}`,
		`"old":{"adds":2,"mood":"cross"},"new":{"adds":3,"mood":"glad"}},{"op":"insert","path":"names/a%2Fb/times/0"`,
		`"old":{"adds":3},"new":{"adds":4}},{"op":"insert","path":"names/a%2Fb/times/1"`,
	} {
		if len(lines) != 4 || !strings.Contains(lines[i], want) {
			t.Fatalf("line %d lacks %s:\n%s", i+1, want, output)
		}
	}
}
