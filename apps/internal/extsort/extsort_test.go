package extsort

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestItemsOfAnySizeAreSortedStablyInBoundedMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, runBytes := range []int{1, 5000, 50_000, 1 << 30} {
		s := Sorter{KeyBytes: 1, RunBytes: runBytes}
		defer s.Close()
		var want, got []string
		for i := range 300 {
			item := fmt.Sprintf("%d%*d", random.IntN(5), min(random.IntN(2*MaxItemBytes), MaxItemBytes-1), i)
			want = append(want, item)
			if err := s.Add([]byte(item)); err != nil || len(s.held) >= runBytes {
				t.Fatalf("got error %v, with %d of %d bytes held", err, len(s.held), runBytes)
			}
		}
		if s.Add(nil) == nil || s.Add(make([]byte, MaxItemBytes+1)) == nil {
			t.Error("an item of the wrong size was taken")
		}
		slices.SortStableFunc(want, func(a, b string) int { return cmp.Compare(a[0], b[0]) })
		err := s.Each(func(item []byte) error {
			got = append(got, string(item))
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("in runs of %d bytes: got %d items, error %v", runBytes, len(got), err)
		}
	}
}
