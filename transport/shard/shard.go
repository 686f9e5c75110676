// Package shard says which of an app's shards a message belongs to.
//
// A message's key hashes to one of 1,024 partitions, and the number of shards
// alone decides which of them owns each partition. Stored data rests on both
// rules, so they never change: see docs/shards.md.
package shard

import (
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// The limits.
const (
	Partitions = 1024
	MaxShards  = 256
)

// Partition is a group of keys that stay together, or else Broadcast or Keyless.
type Partition uint16

// The messages that have no key.
const (
	Broadcast Partition = Partitions + iota // for every shard
	Keyless                                 // for shard 0, unless another is chosen
	end
)

// Of returns a key's partition. A string or a uuid is its bytes, and an integer
// or an enum's number is 8 bytes, big-endian, in two's complement.
func Of(key []byte) Partition { return Partition(xxhash.Sum64(key) % Partitions) }

// Owners has the index of the shard that owns each partition.
type Owners [Partitions]uint8

// OwnersAmong shares the partitions out. Shard 0 starts with all. Each further
// one takes its even share, rounded down, one at a time: the highest partition
// of whichever shard has the most, or of the first of those. So shards differ by
// one partition at most, and adding some moves nothing between the others.
func OwnersAmong(count int) *Owners {
	owners, held := new(Owners), make([][]Partition, max(count, 1)) // each in order
	for p := range Partition(Partitions) {
		held[0] = append(held[0], p)
	}
	for joiner := 1; joiner < count; joiner++ {
		for range Partitions / (joiner + 1) {
			fullest := 0
			for i := range joiner {
				if len(held[i]) > len(held[fullest]) {
					fullest = i
				}
			}
			last := len(held[fullest]) - 1
			p := held[fullest][last]
			owners[p], held[fullest], held[joiner] = uint8(joiner), held[fullest][:last], append(held[joiner], p)
		}
		slices.Sort(held[joiner])
	}
	return owners
}

// Set is a set of partitions, which may include Broadcast and Keyless.
type Set [(end + 7) / 8]byte

// Has reports whether p is in the set.
func (s *Set) Has(p Partition) bool { return p < end && s[p/8]&(1<<(p%8)) != 0 }

// Add puts p in the set.
func (s *Set) Add(p Partition) { s[p/8] |= 1 << (p % 8) }

// And returns those that are in both sets.
func (s Set) And(other Set) Set { return s.Without(s.Without(other)) }

// Or returns those that are in either.
func (s Set) Or(other Set) Set {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

// Without returns those that are not in other.
func (s Set) Without(other Set) Set {
	for i := range s {
		s[i] &^= other[i]
	}
	return s
}

// All visits the set in order.
func (s *Set) All() iter.Seq[Partition] {
	return func(yield func(Partition) bool) {
		for p := range end {
			if s.Has(p) && !yield(p) {
				return
			}
		}
	}
}
