package sampler

import "testing"

func TestAMessageThatChangesNothingAddsNothingToItsRecord(t *testing.T) {
	h := newHarness(t)
	size := func(run func(World)) int {
		before := h.Replicated()
		h.do(run)
		return h.Replicated() - before
	}
	changed := size(func(w World) { w.SetCount(1) })
	idle, same := size(func(World) {}), size(func(w World) { w.SetCount(1) })
	if same != idle || changed <= idle {
		t.Errorf("a record has %d bytes for a change, %d for none, and %d for setting a field to what it is", changed, idle, same)
	}
}
