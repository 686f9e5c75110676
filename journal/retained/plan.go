package retained

import (
	"math/bits"
	"slices"
)

// Every mix of up to so many stretches is tried. With more, a wrong one would too often have the right checksum.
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
	disputes := c.disputes()
	kept, found := findStretches(disputes, missing)
	if !found {
		kept, found = findEnd(disputes, missing)
	}
	if !found {
		return nil
	}
	for _, d := range kept {
		mix[d.block] = c.Mine[d.block]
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

// dispute is a block that both nodes can read, and that differs.
type dispute struct {
	block  int
	effect uint32 // what keeping this node's in place of the peer's adds to the segment's checksum
}

// disputes returns them in order.
func (c Copies) disputes() (disputes []dispute) {
	shift := shiftBy(c.Want.Size - int64(len(c.Mine)-1)*c.Block) // past the last block, at first
	whole := shiftBy(c.Block)
	weight := uint32(one)
	for i, mine := range slices.Backward(c.Mine) {
		if theirs := c.Theirs[i]; mine != theirs && mine != unreadable && theirs != unreadable {
			disputes = append(disputes, dispute{i, multiply(uint32(mine^theirs), weight)})
		}
		weight = multiply(weight, shift)
		shift = whole
	}
	slices.Reverse(disputes)
	return disputes
}

// findStretches returns some stretches of neighbouring disputes whose effects add up to goal. That mends two copies that are both damaged.
func findStretches(disputes []dispute, goal uint32) (kept []dispute, found bool) {
	var stretches [][]dispute
	var effects []uint32
	start := 0
	var effect uint32
	for i, d := range disputes {
		effect ^= d.effect
		if i+1 == len(disputes) || disputes[i+1].block != d.block+1 {
			stretches = append(stretches, disputes[start:i+1])
			effects = append(effects, effect)
			start = i + 1
			effect = 0
		}
	}
	if len(stretches) > maxStretches {
		return nil, false
	}
	for subset := range uint(1) << len(stretches) {
		var sum uint32
		for rest := subset; rest != 0; rest &= rest - 1 {
			sum ^= effects[bits.TrailingZeros(rest)]
		}
		if sum != goal {
			continue
		}
		for rest := subset; rest != 0; rest &= rest - 1 {
			kept = append(kept, stretches[bits.TrailingZeros(rest)]...)
		}
		return kept, true
	}
	return nil, false
}

// findEnd returns the first few disputes, or the last few, whose effects add up to goal. That mends
// a damaged copy from one that is sound as far as some point, and goes on with another history.
func findEnd(disputes []dispute, goal uint32) (kept []dispute, found bool) {
	var all, before uint32
	for _, d := range disputes {
		all ^= d.effect
	}
	for i, d := range disputes {
		if before^all == goal {
			return disputes[i:], true
		}
		before ^= d.effect
		if before == goal {
			return disputes[:i+1], true
		}
	}
	return nil, false
}
