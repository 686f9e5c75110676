package sampler

import "testing"

func TestScanMeetsEachLastingEntityOnce(t *testing.T) {
	const count = 1000
	h, met := newHarness(t), map[int32]int{}
	h.do(func(w World) {
		for number := range int32(count) {
			w.Boxes().GetOrAdd(number)
		}
	})
	for cursor, turn := uint64(0), int32(0); turn == 0 || cursor != 0; turn++ {
		h.do(func(w World) {
			w.Boxes().Delete(7 * turn)
			w.Boxes().GetOrAdd(count + turn)
			before := len(met)
			if cursor = w.Boxes().Scan(cursor, 64, func(number int32, _ Box) { met[number]++ }); len(met) > before+64 {
				t.Errorf("one turn met %d", len(met)-before)
			}
		})
		h.Failover()
	}
	for number := range int32(count) {
		if met[number] != 1 && number%7 != 0 {
			t.Errorf("box %d was met %d times", number, met[number])
		}
	}
}
