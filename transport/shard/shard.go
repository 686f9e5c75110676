// Package shard says which of an app's shards a message belongs to.
//
// A message's key hashes to one of 1,024 partitions, and the number of shards
// alone decides which of them owns each partition. Stored data rests on both
// rules, so they never change: see docs/shards.md.
package shard

import (
	"iter"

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
	owners, sizes := new(Owners), make([]int, max(count, 1))
	sizes[0] = Partitions
	for joiner := 1; joiner < count; joiner++ {
		for range Partitions / (joiner + 1) {
			fullest, p := 0, Partitions-1
			for i := range joiner {
				if sizes[i] > sizes[fullest] {
					fullest = i
				}
			}
			for int(owners[p]) != fullest {
				p--
			}
			owners[p] = uint8(joiner)
			sizes[fullest]--
			sizes[joiner]++
		}
	}
	return owners
}

// Set is a set of partitions, which may include Broadcast and Keyless.
type Set [(end + 7) / 8]byte

// Has reports whether p is in the set.
func (s *Set) Has(p Partition) bool { return s[p/8]&(1<<(p%8)) != 0 }

// Add puts p in the set.
func (s *Set) Add(p Partition) { s[p/8] |= 1 << (p % 8) }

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
