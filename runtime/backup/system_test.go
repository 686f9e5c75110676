package backup_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/backup"
	"github.com/tandem-platform/tandem/runtime/internal/cut"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/replay/replaytest"
	"github.com/tandem-platform/tandem/runtime/internal/restored"
	"github.com/tandem-platform/tandem/transport/shard"
)

// cutAt is where each fake primary is held. Its journal goes further.
const cutAt = 7

// fakePrimary takes the steps of package cut as it is told to.
type fakePrimary struct {
	part    cut.Part
	journal []byte
	refuses string // the path of a step
}

// fakeSystem is two shards of one app, and a second app.
type fakeSystem struct {
	primaries []*fakePrimary
	hash      uint64 // of each one's state at the cut

	mutex sync.Mutex
	steps []string // the paths that have been asked for, in order
}

func newFakeSystem(t testing.TB) *fakeSystem {
	n, hashes := filled(t)
	view, err := journal.Look(journal.ReadOnly{}, datadir.Journal(n.Dir))
	must(t, err)
	defer view.Close()
	stream, err := cut.NewStream(view, cutAt)
	must(t, err)
	var sent bytes.Buffer
	must(t, stream.Send(&sent))
	s := &fakeSystem{hash: hashes[cutAt]}
	for i, standing := range []move.Standing{
		{Place: shard.Place{Index: 0, Count: 2}, Layout: "a:1/b:1"},
		{Place: shard.Place{Index: 1, Count: 2}, Layout: "a:1/b:1"},
		{Place: shard.Place{Index: 0, Count: 1}},
	} {
		part := cut.Part{Pair: "shop", Model: "ledger", Cluster: fmt.Sprint("old", i), Standing: standing, Last: journal.Position{Epoch: 1, Seq: cutAt}}
		s.primaries = append(s.primaries, &fakePrimary{part: part, journal: sent.Bytes()})
	}
	return s
}

func (s *fakeSystem) serve(p *fakePrimary, w http.ResponseWriter, path string) {
	s.mutex.Lock()
	s.steps = append(s.steps, path)
	s.mutex.Unlock()
	switch path {
	case p.refuses:
		http.Error(w, "it refuses", http.StatusConflict)
	case "/status":
		_ = json.NewEncoder(w).Encode(admin.Status{Role: admin.Primary, Cluster: p.part.Cluster, Epoch: 1})
	case cut.DescribePath, cut.HoldPath:
		_ = json.NewEncoder(w).Encode(p.part)
	case cut.JournalPath:
		_, _ = w.Write(p.journal)
	}
}

func (s *fakeSystem) backUp(t testing.TB) ([]byte, *backup.System, error) {
	var pairs [][]admin.Node
	for _, p := range s.primaries {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serve(p, w, r.URL.Path) }))
		defer server.Close()
		pairs = append(pairs, []admin.Node{{Address: server.Listener.Addr().String()}})
	}
	var file bytes.Buffer
	summary, err := backup.WriteSystem(t.Context(), &file, pairs)
	return file.Bytes(), summary.System, err
}

func (s *fakeSystem) count(path string) int {
	return strings.Count(strings.Join(s.steps, " "), path)
}

func systemFile(t testing.TB) []byte {
	file, _, err := newFakeSystem(t).backUp(t)
	must(t, err)
	return file
}

func TestASystemIsRestoredAsItWasAtItsCut(t *testing.T) {
	s := newFakeSystem(t)
	file, _, err := s.backUp(t)
	must(t, err)
	order := []string{"/status", cut.DescribePath, cut.HoldPath, cut.ReleasePath, cut.JournalPath}
	if !slices.Equal(slices.Compact(s.steps), order) {
		t.Errorf("the steps were %v", s.steps)
	}
	dir := t.TempDir()
	summary, err := backup.Restore(t.Context(), bytes.NewReader(file), "FILE", dir, "")
	must(t, err)
	for i, name := range []string{"shop.0", "shop.1", "shop"} {
		part := summary.System.Parts[i]
		_, hash := replaytest.Load(t, filepath.Join(dir, name)).Scan()
		if part.Name != name || part.Record != cutAt || part.Hash != s.hash || hash != s.hash {
			t.Errorf("%s is %+v, and loads with hash %d; want %d", name, part, hash, s.hash)
		}
		note, err := restored.ReadNote(vfs.OS{}, part.Dir)
		if err != nil || len(note.Successors) != 3 || note.Successors[part.Cluster] != note.Cluster || note.Cluster == part.Cluster {
			t.Errorf("%s has the note %+v, error %v", name, note, err)
		}
	}
	_, err = backup.Restore(t.Context(), bytes.NewReader(file), "FILE", t.TempDir(), "6")
	if err == nil || !strings.Contains(err.Error(), "leave out --at") {
		t.Errorf("an earlier moment got error %v", err)
	}
}

func TestNoBackupIsMadeOfADoubtfulCut(t *testing.T) {
	for _, c := range []struct {
		harm  func(*fakePrimary)
		want  string
		holds int
	}{
		{func(p *fakePrimary) { p.part.Standing.Phase = move.Paused }, "a reshard of shop is under way", 0},
		{func(p *fakePrimary) { p.part.Standing.Place.Generation++ }, "is missing from the list", 0},
		{func(p *fakePrimary) { p.part.Standing.Layout = "c:1/d:1" }, "is missing from the list", 0},
		{func(p *fakePrimary) { p.part.Standing.Place.Index = 0 }, "is one of them a copy?", 0},
		{func(p *fakePrimary) { p.part.Retains = true }, "retained segments", 0},
		{func(p *fakePrimary) { p.refuses = cut.HoldPath }, "no consistent cut was taken", 3},
		{func(p *fakePrimary) { p.refuses = cut.ReleasePath }, "no consistent cut was taken", 3},
		{func(p *fakePrimary) { p.refuses = cut.JournalPath }, "it refuses", 3},
		{func(p *fakePrimary) { p.part.Last.Epoch++ }, "where the cut was at 2:7", 3},
		{func(p *fakePrimary) { p.journal = p.journal[:len(p.journal)-1] }, "the node stopped sending", 3},
		{func(p *fakePrimary) { p.journal = block.Append(nil, cut.KindEnd, []byte("a bad disk")) }, "the node says: a bad disk", 3},
	} {
		s := newFakeSystem(t)
		c.harm(s.primaries[1])
		file, _, err := s.backUp(t)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got error %v, want %q", err, c.want)
		}
		if s.count(cut.HoldPath) != c.holds || s.count(cut.ReleasePath) != c.holds {
			t.Errorf("%s: the steps were %v", c.want, s.steps)
		}
		_, err = backup.Verify(t.Context(), bytes.NewReader(file), "FILE")
		if err == nil {
			t.Errorf("%s: what was written passes for a backup", c.want)
		}
	}
}

func TestACutInsideABroadcastIsTakenAgain(t *testing.T) {
	s := newFakeSystem(t)
	s.primaries[1].part.Broadcasts++
	_, system, err := s.backUp(t)
	must(t, err)
	if s.count(cut.HoldPath) != 5*len(s.primaries) || !strings.Contains(fmt.Sprint(system.Notices), "a broadcast had reached only some shards of shop") {
		t.Errorf("the notices are %q, after %v", system.Notices, s.steps)
	}
}

func TestADamagedSystemIsRefused(t *testing.T) {
	file := systemFile(t)
	harmed := map[string][]byte{"twice": slices.Concat(file, file)}
	for at, size := 0, 0; at < len(file); at += size {
		size = len(block.First(file[at:]))
		flipped := slices.Clone(file)
		flipped[at+size/2] ^= 1
		resealed := slices.Clone(flipped)
		block.Seal(resealed[at : at+size])
		harmed[fmt.Sprint("cut at ", at)] = file[:at]
		harmed[fmt.Sprint("flipped at ", at)] = flipped
		harmed[fmt.Sprint("missing at ", at)] = slices.Concat(file[:at], file[at+size:])
		if !bytes.Equal(resealed, file) {
			harmed[fmt.Sprint("altered at ", at)] = resealed
		}
	}
	for how, content := range harmed {
		_, err := backup.Verify(t.Context(), bytes.NewReader(content), "FILE")
		if err == nil || !strings.HasPrefix(err.Error(), "FILE") {
			t.Errorf("%s: got error %v", how, err)
		}
	}
	dir := filepath.Join(t.TempDir(), "new")
	_, err := backup.Restore(t.Context(), bytes.NewReader(file[:len(file)-1]), "FILE", dir, "")
	_, statErr := os.Stat(dir)
	if err == nil || !errors.Is(statErr, fs.ErrNotExist) {
		t.Errorf("a restore got error %v, and its folder's is %v", err, statErr)
	}
}

func TestTheDraftOfAKilledBackupIsRemovedByTheNext(t *testing.T) {
	n, _ := filled(t)
	dir := t.TempDir()
	for _, name := range []string{".monday.123.tandem.part", ".theirs.part"} {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	_, err := backup.Create(t.Context(), filepath.Join(dir, "tuesday"), n.Dir, "")
	must(t, err)
	names, err := vfs.OS{}.List(dir)
	if err != nil || !slices.Equal(names, []string{".theirs.part", "tuesday"}) {
		t.Errorf("the folder has %v, error %v", names, err)
	}
}

// FuzzManifest gives a system's backup another header. That must be refused, and make nothing.
func FuzzManifest(f *testing.F) {
	file := systemFile(f)
	header := block.First(file)
	f.Add(bytes.Replace(header.Body(), []byte("shop.0"), []byte("../up0"), 1))
	f.Add(bytes.Replace(header.Body(), []byte("shop.0"), []byte("SHOP.1"), 1))
	f.Add(bytes.Replace(header.Body(), []byte("old0"), []byte("old1"), 1))
	f.Fuzz(func(t *testing.T, body []byte) {
		parent := t.TempDir()
		content := io.MultiReader(bytes.NewReader(block.Append(nil, header.Kind(), body)), bytes.NewReader(file[len(header):]))
		_, err := backup.Restore(t.Context(), content, "FILE", filepath.Join(parent, "new"), "")
		left, _ := os.ReadDir(parent)
		if !bytes.Equal(body, header.Body()) && (err == nil || len(left) > 0) {
			t.Errorf("got error %v, and the folder has %v", err, left)
		}
	})
}

// FuzzJournalStream has a primary send a sound block with any content. A backup that is written must restore.
func FuzzJournalStream(f *testing.F) {
	s := newFakeSystem(f)
	s.primaries = s.primaries[2:]
	sound := s.primaries[0].journal
	var blocks [][]byte
	for rest := sound; len(rest) > 0; {
		b := block.First(rest)
		f.Add(uint(len(blocks)), byte(b.Kind()), b.Body())
		blocks = append(blocks, b)
		rest = rest[len(b):]
	}
	f.Fuzz(func(t *testing.T, index uint, kind byte, body []byte) {
		sent := slices.Clone(blocks)
		sent[index%uint(len(sent))] = block.Append(nil, block.Kind(kind), body)
		s.primaries[0].journal = slices.Concat(sent...)
		s.steps = nil
		file, _, err := s.backUp(t)
		if err == nil {
			_, err = backup.Verify(t.Context(), bytes.NewReader(file), "FILE")
			must(t, err)
		}
	})
}
