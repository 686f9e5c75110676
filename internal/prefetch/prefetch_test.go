package prefetch

import "testing"

func TestAPrefetchNeitherFaultsNorAllocatesNorWrites(t *testing.T) {
	shared := new([4 * maxBytes]byte)
	allocations := testing.AllocsPerRun(10, func() {
		large := [4 * maxBytes]byte{0: 1, maxBytes - 1: 2}
		before := large
		Value(&large)
		Value(&large[len(large)-1])
		Value((*[maxBytes]byte)(nil))
		Value(&struct{}{})
		var burst Burst
		for range 3 * len(burst.values) {
			Add(&burst, shared)
			Add(&burst, (*int)(nil))
		}
		burst.Issue()
		if large != before {
			t.Error("the value has changed")
		}
	})
	if allocations > 0 {
		t.Errorf("it allocates %v times", allocations)
	}
}
