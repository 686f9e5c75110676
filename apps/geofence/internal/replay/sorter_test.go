package replay

import (
	"path/filepath"
	"testing"

	"github.com/tandem-platform/tandem/internal/testkit"
)

const overOneRun = runBytes/recordBytes + 1000

func TestRecordsOfOneTimeKeepTheirOrderAcrossBatchesAndRuns(t *testing.T) {
	s := newSorter()
	defer s.Close()
	for i := range overOneRun {
		testkit.Must(t, s.add(&record{seconds: int64(i % 7), vehicle: uint32(i)}))
	}
	testkit.Must(t, s.finish())
	count, last := 0, record{seconds: -1}
	testkit.Must(t, s.records.Each(func(item []byte) error {
		r := decodeRecord(item)
		if r.seconds < last.seconds || r.seconds == last.seconds && r.vehicle <= last.vehicle {
			t.Fatalf("%v came after %v", r, last)
		}
		count, last = count+1, r
		return nil
	}))
	if count != overOneRun {
		t.Errorf("got %d records, want %d", count, overOneRun)
	}
}

func TestAFailureToSpillIsReported(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	s := newSorter()
	defer s.Close()
	for range overOneRun {
		if s.add(new(record)) != nil {
			break
		}
	}
	testkit.ExpectError(t, s.finish(), "which TMPDIR changes")
}
