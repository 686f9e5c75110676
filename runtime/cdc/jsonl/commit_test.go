package jsonl

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/runtime/cdc"
)

const seventh = `{"op":"commit","cluster":"c","epoch":1,"record":7}` + "\n"

func sinkOf(t *testing.T, content string) sink {
	s := sink{filepath.Join(t.TempDir(), "changes.jsonl")}
	if err := os.WriteFile(s.path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWhateverFollowsTheLastWholeCommitIsReplaced(t *testing.T) {
	const kept, eighth = header + snapshotLine + seventh, `{"op":"commit","cluster":"c","epoch":1,"record":8,"unix_nanos":0,"layout":""}` + "\n"
	tails := []string{"", `{"op":"ins`, strings.TrimSpace(eighth), "\x00\x00\n\x00"}
	for _, bytes := range []int{64<<10 - len(seventh) - 2, 64<<10 - len(seventh), 64<<10 - 5, 64 << 10, 200 << 10} { // the commit lies across two reads
		tails = append(tails, strings.Repeat("x", bytes)+"\n")
	}
	for _, tail := range tails {
		s := sinkOf(t, kept+tail)
		err := s.Commit(t.Context(), &cdc.Batch{After: cdc.Checkpoint{Cluster: "c", Epoch: 1, Record: 7}, Through: cdc.Checkpoint{Cluster: "c", Epoch: 1, Record: 8}})
		if got, _ := os.ReadFile(s.path); err != nil || string(got) != kept+eighth {
			t.Errorf("after a tail of %d bytes: error %v, and the file has %.300q", len(tail), err, got)
		}
	}
}

func FuzzOnlyCapturesOwnFilesAreWritten(f *testing.F) {
	for _, content := range []string{"", header[:9], header + seventh, "my notes\n", strings.Replace(header, "1", "2", 1) + seventh, header + `{"op":"commit",]` + "\n"} {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		s, batch := sinkOf(t, content), cdc.Batch{Through: cdc.Checkpoint{Record: 9}}
		batch.After, _ = s.Checkpoint(t.Context())
		if s.Commit(t.Context(), &batch) != nil {
			if got, _ := os.ReadFile(s.path); string(got) != content {
				t.Errorf("a refused file now has %q", got)
			}
		} else if now, err := s.Checkpoint(t.Context()); err != nil || now != batch.Through || !strings.HasPrefix(header, content[:min(len(content), len(header))]) {
			t.Errorf("the file was written, and is at %v, with the error %v", now, err)
		}
	})
}
