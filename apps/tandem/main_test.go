package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/admin"
)

func tandem(ctx context.Context, args ...string) (stdout string, err error) {
	var output strings.Builder
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(&output)
	root.SetErr(io.Discard)
	root.SilenceUsage = true
	err = root.ExecuteContext(ctx)
	return output.String(), err
}

var must = testkit.Must

func TestCheckAndGen(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("a.yaml", []byte("model: a"), 0o666))
	must(t, os.WriteFile("b.yaml", []byte("model: b"), 0o666))
	must(t, os.WriteFile("bad.txt", []byte("model: c\nstat: X"), 0o666))

	output, err := tandem(t.Context(), "check", "bad.txt", "a.yaml")
	if !strings.HasPrefix(output, "a.yaml: ok") || err == nil || err.Error() != `bad.txt:2:1: unknown key "stat" in the model; did you mean "state"?` {
		t.Errorf("got %q, error %v", output, err)
	}
	if _, err := tandem(t.Context(), "check", "a.yaml", "b.yaml", "--against", "a.yaml"); err == nil || err.Error() != "b.yaml: breaking change: the data belongs to model a, not b" {
		t.Errorf("got error %v", err)
	}
	if _, err := tandem(t.Context(), "gen"); err == nil || !strings.Contains(err.Error(), "a package holds one") {
		t.Errorf("two models in one folder got error %v", err)
	}
	_, err = tandem(t.Context(), "gen", "a.yaml", "b.yaml", "--out", "out")
	if written, _ := filepath.Glob("out/[ab]/model.gen.go"); err != nil || len(written) != 2 {
		t.Errorf("wrote %v, error %v", written, err)
	}
}

func TestOperatingAPair(t *testing.T) {
	node, dir := launchtest.Build(t, "../../examples/counter/node"), t.TempDir()
	var witness sync.WaitGroup
	t.Cleanup(witness.Wait)
	group, ctx := launchtest.NewGroup(t)
	addresses, err := group.Addresses(1)
	must(t, err)
	witness.Go(func() {
		if _, err := tandem(ctx, "witness", "--data", filepath.Join(dir, "w"), "--listen", addresses[0]); err != nil {
			t.Error(err)
		}
	})
	pair, err := group.NewPair("counter", dir, node, "--witness", addresses[0])
	must(t, err)
	must(t, pair.Start(ctx))
	primary, backup, err := pair.Roles(ctx)
	must(t, err)

	if _, err := tandem(ctx, "snapshot", backup.Admin.Address); err == nil || !strings.Contains(err.Error(), "not the primary") {
		t.Errorf("an order to the backup got error %v", err)
	}
	if _, err := tandem(ctx, "status", primary.Address); err == nil || !strings.Contains(err.Error(), "give a node's --admin address") {
		t.Errorf("asking the wrong port got error %v", err)
	}
	if _, err := tandem(ctx, "snapshot", backup.Admin.Address+","+backup.Admin.Address); err == nil || err.Error() != "none of them is the primary" {
		t.Errorf("an order to backups got error %v", err)
	}
	said, err := tandem(ctx, "scrub", backup.Admin.Address, primary.Admin.Address)
	if err != nil || strings.Count(said, "has started a scrub") != 2 {
		t.Errorf("a scrub said %q, error %v", said, err)
	}
	_, err = tandem(ctx, "dead-letters", "list", backup.Admin.Address+","+primary.Admin.Address)
	must(t, err)
	if said, err := tandem(ctx, "switchover", backup.Admin.Address, primary.Admin.Address); err != nil || said != primary.Admin.Address+" has handed over\n" {
		t.Errorf("a switchover said %q, error %v", said, err)
	}
	if said, err := exec.CommandContext(ctx, node, "--version").Output(); err != nil || !strings.Contains(string(said), " version ") {
		t.Errorf("an app's --version gave %q, error %v", said, err)
	}
	must(t, pair.Compare(ctx))
	output, err := tandem(ctx, "status", backup.Admin.Address)
	var status admin.Status
	if err != nil || json.Unmarshal([]byte(output), &status) != nil || status.Role != admin.Primary || status.Hash == 0 {
		t.Errorf("got %s, error %v", output, err)
	}
}
