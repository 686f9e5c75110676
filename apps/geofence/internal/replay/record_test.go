package replay

import (
	"cmp"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/tandem-platform/tandem/apps/internal/extsort"
)

func TestSortingIsStableAndLeavesNoFiles(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, 100, 101, 200, 5000} {
		s := extsort.Sorter{KeyBytes: timeBytes, RunBytes: 100 * (recordBytes + extsort.LengthBytes)}
		var want, got []record
		for i := range count {
			r := record{
				seconds: random.Int64N(20) - 10, nanos: random.Int32N(2), lat: random.Float64(), lon: -random.Float64(),
				vehicle: uint32(i), route: random.Uint32(), accuracy: random.Float32(), speed: -1,
			}
			want = append(want, r)
			if err := s.Add(r.appendTo(nil)); err != nil {
				t.Fatal(err)
			}
		}
		slices.SortStableFunc(want, func(a, b record) int { return cmp.Or(cmp.Compare(a.seconds, b.seconds), cmp.Compare(a.nanos, b.nanos)) })
		err := s.Each(func(item []byte) error {
			got = append(got, decodeRecord(item))
			return nil
		})
		s.Close()
		if left, _ := os.ReadDir(temporary); err != nil || !slices.Equal(got, want) || len(left) > 0 {
			t.Errorf("%d records give %d, in order: %v; error %v; left: %v", count, len(got), slices.Equal(got, want), err, left)
		}
	}
}
