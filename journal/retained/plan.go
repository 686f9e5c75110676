package retained

import (
	"math/bits"
	"slices"
)

// Every mix of so many stretches is tried, so a wrong mix passes for the right one less than once in a million times.
const maxStretches = 12

// Copies is what the two nodes have of a segment. Mine and Theirs have a Sum for each block of Want.
type Copies struct {
	Want         Content
	Block        int64
	Mine, Theirs Sums
}

// Repair returns what this node's copy must become to be sound: for each block, its own sum or the peer's.
// It finds that even if both copies are damaged, in different places. It returns nil if there is no such mix.
func (c Copies) Repair() Sums {
	mix := c.mix(func(i int) bool { return c.Theirs[i] != unreadable })
	if mix.Short() {
		return nil
	}
	missing := mix.total(c.Want.Size, c.Block) ^ c.Want.Sum
	if missing == 0 {
		return mix
	}
	stretches := c.disputed()
	if len(stretches) > maxStretches {
		return nil
	}
	// What keeping each stretch of this node's would add to the total.
	effects := make([]uint32, len(stretches))
	for i, s := range stretches {
		trial := slices.Clone(mix)
		copy(trial[s.from:s.to], c.Mine[s.from:])
		effects[i] = trial.total(c.Want.Size, c.Block) ^ c.Want.Sum ^ missing
	}
	kept, found := findSubset(effects, missing)
	if !found {
		return nil
	}
	for _, i := range kept {
		s := stretches[i]
		copy(mix[s.from:s.to], c.Mine[s.from:])
	}
	return mix
}

// Salvage is Repair for a segment with no sound mix. It takes the peer's blocks where this node has
// none, or only a hole. With distrust it takes them wherever the peer has more than a hole.
func (c Copies) Salvage(distrust bool) Sums {
	whole := zeroSum(c.Block)
	last := zeroSum(c.Want.Size - int64(len(c.Mine)-1)*c.Block)
	return c.mix(func(i int) bool {
		hole := whole
		if i == len(c.Mine)-1 {
			hole = last
		}
		if c.Theirs[i] == unreadable || c.Mine[i] == unreadable {
			return c.Mine[i] == unreadable
		}
		return c.Theirs[i] != hole && (distrust || c.Mine[i] == hole)
	})
}

func (c Copies) mix(takeTheirs func(block int) bool) Sums {
	mix := slices.Clone(c.Mine)
	for i := range mix {
		if takeTheirs(i) {
			mix[i] = c.Theirs[i]
		}
	}
	return mix
}

// stretch is the blocks in [from, to).
type stretch struct{ from, to int }

// disputed returns the stretches that both nodes can read, and that differ.
func (c Copies) disputed() (stretches []stretch) {
	for i, mine := range c.Mine {
		last := len(stretches) - 1
		switch {
		case mine == c.Theirs[i], mine == unreadable, c.Theirs[i] == unreadable:
		case last >= 0 && stretches[last].to == i:
			stretches[last].to++
		default:
			stretches = append(stretches, stretch{i, i + 1})
		}
	}
	return stretches
}

// findSubset returns the indexes of some values whose exclusive or is goal.
func findSubset(values []uint32, goal uint32) (indexes []int, found bool) {
	for subset := range uint(1) << len(values) {
		indexes = indexes[:0]
		var sum uint32
		for rest := subset; rest != 0; rest &= rest - 1 {
			i := bits.TrailingZeros(rest)
			indexes = append(indexes, i)
			sum ^= values[i]
		}
		if sum == goal {
			return indexes, true
		}
	}
	return nil, false
}
