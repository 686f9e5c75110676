package backup_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/backup"
	"github.com/tandem-platform/tandem/runtime/inspect"
	"github.com/tandem-platform/tandem/runtime/internal/replay/replaytest"
)

var must = testkit.Must

// filled returns a folder of 9 records, with a snapshot at the 5th, and the engine's hash after each.
func filled(t testing.TB) (*replaytest.Node, map[uint64]uint64) {
	n, hashes := replaytest.New(t, journal.Retention{Age: time.Hour, Bytes: 1 << 20}), map[uint64]uint64{}
	for seq := uint64(2); seq <= 9; seq++ {
		if seq == 5 {
			n.Snapshot()
		} else {
			n.Order(replaytest.Deposit(int32(seq%3), 1))
		}
		_, hashes[seq] = n.Scan()
	}
	return n, hashes
}

func take(t testing.TB, dir, from string) []byte {
	var file bytes.Buffer
	_, err := backup.Write(t.Context(), &file, dir, from)
	must(t, err)
	return file.Bytes()
}

// restore checks that it has made either a sound folder or nothing.
func restore(t testing.TB, file []byte, at string) (backup.Summary, error) {
	dir := filepath.Join(t.TempDir(), "new")
	summary, err := backup.Restore(t.Context(), bytes.NewReader(file), "FILE", dir, at)
	var verified strings.Builder
	if _, statErr := os.Stat(dir); err != nil && !errors.Is(statErr, fs.ErrNotExist) {
		t.Errorf("the folder is left after %v", err)
	} else if err == nil {
		must(t, inspect.Folder{Dir: dir}.Verify(t.Context(), &verified))
		if want := fmt.Sprintf("to record %d, hash %d\n", summary.Record, summary.Hash); !strings.HasSuffix(verified.String(), want) {
			t.Errorf("restored %+v, but the folder has %s", summary, &verified)
		}
		if _, hash := replaytest.Load(t, dir).Scan(); hash != summary.Hash {
			t.Errorf("restored %+v, but the app loads a state with hash %d", summary, hash)
		}
	}
	return summary, err
}

func TestEveryMomentRestores(t *testing.T) {
	n, hashes := filled(t)
	file := take(t, n.Dir, "")
	moments := map[string]uint64{"": 9, "2031-01-01": 9}
	for seq := range hashes {
		moments[fmt.Sprint(seq)], moments[fmt.Sprintf("2030-01-01T00:%02d:30Z", seq)] = seq, seq
	}
	for at, seq := range moments {
		if got, err := restore(t, file, at); err != nil || got.Record != seq || got.Hash != hashes[seq] {
			t.Errorf("at %q: %+v, error %v", at, got, err)
		}
	}
	short := take(t, n.Dir, "7")
	for _, at := range []string{"4", "10", "2030-01-01T00:04:59Z"} {
		if _, err := restore(t, short, at); err == nil || !strings.Contains(err.Error(), "from record 5 (2030-01-01T00:05:00Z) to record 9") {
			t.Errorf("at %s: error %v", at, err)
		}
	}
}

func TestADamagedBackupIsRefused(t *testing.T) {
	n, _ := filled(t)
	file := take(t, n.Dir, "")
	harmed := map[string][]byte{"empty": nil, "twice": slices.Concat(file, file)}
	for at, size := 0, 0; at < len(file); at += size {
		size = len(block.First(file[at:]))
		flipped, resealed := slices.Clone(file), slices.Clone(file)
		flipped[at+size/2]++
		resealed[at+size-1]++
		block.Seal(resealed[at : at+size])
		for how, content := range map[string][]byte{
			"cut": file[:at], "cut inside": file[:at+size-1], "flipped": flipped, "altered": resealed,
			"missing": slices.Concat(file[:at], file[at+size:]), "repeated": slices.Concat(file[:at+size], file[at:]),
		} {
			harmed[fmt.Sprint(how, " at ", at)] = content
		}
	}
	for how, content := range harmed {
		// All of it is verified, however little is wanted.
		if _, err := restore(t, content, "2"); err == nil || !strings.HasPrefix(err.Error(), "FILE") {
			t.Errorf("%s: got error %v", how, err)
		}
	}
	file[block.Overhead+len("?tandem backup")]++
	block.Seal(block.First(file))
	if _, err := restore(t, file, ""); !errors.Is(err, journal.ErrVersion) {
		t.Errorf("a later version got error %v", err)
	}
}

func TestNothingIsOverwrittenOrLeftHalfMade(t *testing.T) {
	n, _ := filled(t)
	dir := t.TempDir()
	file := filepath.Join(dir, "monday")
	ended, end := context.WithCancel(t.Context())
	end()
	if _, err := backup.Create(ended, file, n.Dir, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted backup got error %v", err)
	}
	_, err := backup.Create(t.Context(), file, n.Dir, "")
	must(t, err)
	content := take(t, n.Dir, "")
	n.Order(replaytest.Deposit(1, 1))
	if _, err := backup.Create(t.Context(), file, n.Dir, ""); err == nil || !strings.Contains(err.Error(), "never overwrites") {
		t.Errorf("a second backup got error %v", err)
	}
	for _, full := range []string{dir, n.Dir} {
		if _, err := backup.Restore(t.Context(), bytes.NewReader(content), file, full, ""); err == nil || !strings.Contains(err.Error(), "is not empty") {
			t.Errorf("restoring into %s got error %v", full, err)
		}
	}
	must(t, inspect.Folder{Dir: n.Dir}.Verify(t.Context(), io.Discard))
	entries, _ := os.ReadDir(dir)
	stored, _ := os.ReadFile(file)
	if info, err := os.Stat(file); err != nil || len(entries) != 1 || !bytes.Equal(stored, content) || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("the folder has %v, error %v", entries, err)
	}
}

// FuzzRestore puts a sound block with any content into a backup, which must then be refused.
func FuzzRestore(f *testing.F) {
	n, _ := filled(f)
	file := take(f, n.Dir, "")
	for at := 0; at < len(file); at += len(block.First(file[at:])) {
		f.Add(uint(at), byte(block.First(file[at:]).Kind()), block.First(file[at:]).Body())
	}
	f.Fuzz(func(t *testing.T, at uint, kind byte, body []byte) {
		at %= uint(len(file))
		if _, err := restore(t, slices.Concat(file[:at], block.Append(nil, block.Kind(kind), body), file[at:]), ""); err == nil {
			t.Error("it was restored")
		}
	})
}

// History is dropped as far as a snapshot, so without them all of it would go at once.
func TestARestoreKeepsEverySnapshot(t *testing.T) {
	n := replaytest.New(t, journal.Retention{All: true})
	for range 3 {
		n.Order(replaytest.Deposit(1, 1))
		n.Snapshot()
	}
	dir := t.TempDir()
	_, err := backup.Restore(t.Context(), bytes.NewReader(take(t, n.Dir, "")), "FILE", dir, "")
	must(t, err)
	if snapshots, err := filepath.Glob(filepath.Join(dir, "journal", "*", "*.snap")); len(snapshots) != 4 {
		t.Errorf("the snapshots are %v, error %v", snapshots, err)
	}
}
