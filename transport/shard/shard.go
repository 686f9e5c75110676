// Package shard maps a message to the shard that handles it. A shard is a pair of nodes that holds one
// part of an app's state. Clients and nodes do this mapping by themselves, so a program needs this
// package only to predict where a key lives, or to parse a [Layout] or a [Filter].
//
// A message's key hashes to one of 1,024 partitions, and the number of shards alone decides which shard
// owns each partition:
//
//	partition := shard.Of([]byte("abc"))
//	index := shard.OwnersAmong(3)[partition]
//
// Stored data depends on both rules, so they never change. See docs/shards.md.
package shard

import (
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"
)

const (
	// Partitions is the number of partitions to which keys hash.
	Partitions = 1024
	// MaxShards is the limit on an app's shards.
	MaxShards = 256
)

// Partition is a group of keys that always live on the same shard. It is a number below [Partitions],
// or, for a message with no key, [Broadcast] or [Keyless].
type Partition uint16

// The partitions of messages that have no key.
const (
	Broadcast Partition = Partitions + iota // for every shard
	Keyless                                 // for shard 0, unless another is chosen
	end
)

// Of returns the partition of a key. Pass a string or a uuid as its bytes. Pass an integer or an enum's
// number as 8 bytes, big-endian, in two's complement.
func Of(key []byte) Partition { return Partition(xxhash.Sum64(key) % Partitions) }

// Owners has the index of the shard that owns each partition.
type Owners [Partitions]uint8

// OwnersAmong returns the owner of each partition in an app with count shards.
//
// Shard 0 starts with all the partitions. Each further shard takes its even share, rounded down, one
// partition at a time: it takes the highest partition of the shard that has the most, or of the first
// such shard if several tie. So the shares differ by one partition at most, and adding shards moves no
// partition between the existing shards.
func OwnersAmong(count int) *Owners {
	owners := new(Owners)
	held := make([][]Partition, max(count, 1)) // each shard's partitions, in ascending order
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
			held[fullest] = held[fullest][:last]
			held[joiner] = append(held[joiner], p)
			owners[p] = uint8(joiner)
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

// And returns the partitions that are in both sets.
func (s Set) And(other Set) Set { return s.Without(s.Without(other)) }

// Or returns the partitions that are in either set.
func (s Set) Or(other Set) Set {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

// Without returns the partitions of s that are not in other.
func (s Set) Without(other Set) Set {
	for i := range s {
		s[i] &^= other[i]
	}
	return s
}

// All visits the set's partitions in ascending order.
func (s *Set) All() iter.Seq[Partition] {
	return func(yield func(Partition) bool) {
		for p := range end {
			if s.Has(p) && !yield(p) {
				return
			}
		}
	}
}
