package model

import "hash/fnv"

// An id that a model leaves out is derived from the name alone, so that it does
// not depend on the rest of the file. Stored data carries these ids: nothing
// here can ever change.

const firstDerivedFieldID = 1 << 15

func hashName(name string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(name))
	return h.Sum32()
}

// derivedID is the id of a message, an entity or a channel.
func derivedID(name string) uint32 { return hashName(name) | 1<<31 }

// derivedNumber is the number of an enum's constant. It is positive, which
// leaves 0 to mean that a field was never set.
func derivedNumber(name string) int32 { return int32(hashName(name)&(1<<30-1) | 1<<30) }

// deriveFieldIDs fills in the ids that are 0. With only 15 bits, names do
// collide; the later field then takes the next id that is free.
func deriveFieldIDs(fields []Field) {
	taken := map[uint16]bool{}
	for _, f := range fields {
		taken[f.ID] = true
	}
	for i, f := range fields {
		if f.ID != 0 {
			continue
		}
		id := uint16(hashName(f.FirstName())) | firstDerivedFieldID
		for taken[id] {
			id = (id + 1) | firstDerivedFieldID
		}
		fields[i].ID, taken[id] = id, true
	}
}
