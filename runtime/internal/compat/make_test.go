package compat

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/semver"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/museum"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/backup"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

var create = flag.String("create", "", "store the fixtures of this `VERSION` in testdata")

// TestCreate makes a release's fixtures. Without the flag it makes them in a
// temporary folder, so that they can still be made when a release comes.
func TestCreate(t *testing.T) {
	kept := filepath.Join("testdata", *create)
	if _, err := os.Stat(kept); *create != "" && !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("%s exists, and a release's fixtures are never made again", kept)
	} else if *create != "" && !semver.IsValid(*create) {
		t.Fatalf("-create: %q is not a version such as v1.2.3", *create)
	}
	dir := t.TempDir()
	makeMuseum(t, dir)
	checkEveryOperationIsIn(t, filepath.Join(dir, "pair", "a"))
	makeStandby(t, dir)
	makeShards(t, dir)
	makeTokens(t, dir)
	makeWires(t, dir)
	makeDepot(t, dir)
	makeDeaths(t, dir)
	makeSpool(t, dir)
	makeUnsound(t, dir)
	if *create != "" && !t.Failed() {
		makeGeofence(t, dir)
		must(t, os.CopyFS(kept, os.DirFS(dir)))
	}
}

// makeMuseum tells one story. Its first part reaches the backup as a snapshot, and the rest as records.
func makeMuseum(t *testing.T, dir string) {
	w := newWorld(t)
	must(t, os.Mkdir(filepath.Join(dir, "frames"), 0o777))
	addresses := w.addresses(2)
	a := w.start(filepath.Join(dir, "pair", "a"), addresses[0], "--peer", addresses[1], "--bootstrap")
	a.await(func(s admin.Status) bool { return s.Role == admin.Primary })
	for _, c := range conversations {
		tap := newTap(t, a.listen)
		c.have(w.ctx, t, tap.address())
		tap.save(filepath.Join(dir, "frames", c.name+".txt"))
	}

	makePinnedHello(w, a, dir)

	// After a snapshot and a restart, it has no records in memory to feed a backup from.
	a.snapshot()
	must(t, a.Stop())
	capture(t, dir)
	a = w.start(filepath.Join(dir, "pair", "a"), addresses[0], "--peer", addresses[1])
	a.await(func(s admin.Status) bool { return s.Role == admin.Primary })
	must(t, os.CopyFS(filepath.Join(dir, "frames", "witness"), os.DirFS(filepath.Join(dir, "pair", "witness"))))
	tap := newTap(t, a.listen)
	b := w.start(filepath.Join(dir, "pair", "b"), addresses[1], "--peer", tap.address())
	a.await(func(s admin.Status) bool { return s.Paired && !s.Snapshotting })
	b.await(func(s admin.Status) bool { return s.Role == admin.Backup && !s.Snapshotting })
	desk, err := museum.Desk.Connect(w.ctx, a.listen, client.Options{})
	must(t, err)
	defer desk.Close()
	must(t, desk.Sell(w.ctx, &museum.Sell{Code: museum.MustCode("A")}))
	a.snapshot(b)
	_, err = desk.WithKey("last").Acquire(w.ctx, acquire("E", "Albers", 1950))
	must(t, err)

	refusal := newTap(t, b.listen) // b is offered its own join
	refusal.say(tap.transcript().dialled()[0])
	refusal.save(filepath.Join(dir, "frames", "decline.txt"))
	desk.Close()
	must(t, errors.Join(b.Stop(), a.Stop()))
	tap.save(filepath.Join(dir, "frames", "replication.txt"))
	tap.transcripts[0].write(t, filepath.Join(dir, "frames", "first-join.txt")) // which is declined with the primary's history
	_, err = backup.Create(w.ctx, filepath.Join(dir, "museum.backup"), filepath.Join(dir, "pair", "a"), "")
	must(t, err)
}

func checkEveryOperationIsIn(t *testing.T, dir string) {
	seen := map[op.Code]bool{}
	files, err := filepath.Glob(filepath.Join(datadir.Journal(dir), "*", "*.*"))
	must(t, err)
	for _, file := range files {
		if filepath.Ext(file) == ".json" {
			continue // a hold
		}
		content, err := os.ReadFile(file)
		must(t, err)
		for len(content) > 0 {
			b, err := block.Parse(content, len(content))
			must(t, err)
			content = content[len(b):]
			var ops wire.Reader
			if record, err := journal.ParseRecord(b); err == nil {
				ops.Reset(record.Ops)
			} else if b.Kind() == journal.KindChunk {
				ops.Reset(b.Body())
			}
			for ; ops.More(); ops.Skip() {
				seen[op.Read(new(ops))] = true
			}
		}
	}
	for code := op.Insert; code <= op.Queued; code++ {
		if !seen[code] {
			t.Errorf("the story has no operation %d", code)
		}
	}
}

func makeTokens(t *testing.T, dir string) {
	token, err := secure.TokenFile(filepath.Join(dir, "tokens.yaml")).New("curator", secure.Read|secure.Write)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "curator.token"), []byte(token), 0o600))

	token, err = secure.TokenFile(filepath.Join(dir, "confined.yaml")).NewConfined("press", secure.Read, "news")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "press.token"), []byte(token), 0o600))
}

// releases runs a test on a copy of each release's fixtures.
func releases(t *testing.T, test func(t *testing.T, dir string)) { releasesSince(t, "v0.1.0", test) }

// releasesSince is like releases, for a fixture that the releases before first do not have.
func releasesSince(t *testing.T, first string, test func(t *testing.T, dir string)) {
	stored, err := filepath.Glob(filepath.Join("testdata", "v*"))
	must(t, err)
	stored = slices.DeleteFunc(stored, func(release string) bool { return semver.Compare(filepath.Base(release), first) < 0 })
	if len(stored) == 0 {
		t.Fatalf("no release since %s has fixtures", first)
	}
	t.Parallel()
	for _, release := range stored {
		t.Run(filepath.Base(release), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			launchtest.CopyFixture(t, dir, release)
			test(t, dir)
		})
	}
}

var must = testkit.Must

func printed(t *testing.T, write func(context.Context, *bytes.Buffer) error) string {
	t.Helper()
	var output bytes.Buffer
	must(t, write(t.Context(), &output))
	return strings.TrimSpace(output.String())
}
