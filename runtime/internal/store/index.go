package store

const (
	bucketEntries = 1024
	bucketMask    = bucketEntries - 1
	bucketLimit   = bucketEntries * 3 / 4
)

// index finds slots by the hash of a key. It stores no keys, so an entry is 8
// bytes, and it grows by splitting one small bucket at a time (extendible
// hashing), so no insert ever rehashes the whole.
//
// A hash's high bits choose the bucket, and its low bits the place in it where
// linear probing starts.
type index struct {
	directory []bucket // 1<<depth long; a shallower bucket fills a run of it
	depth     uint
}

type bucket struct {
	entries []entry // a slice for the same reason as a slab's page
	*bucketLoad
}

type bucketLoad struct {
	count int
	depth uint // how many high bits its hashes share
}

type entry struct {
	hash uint32
	link link
}

// link is a slot plus one, so that zero means none.
type link uint32

func linkTo(slot uint32) link { return link(slot + 1) }
func (l link) slot() uint32   { return uint32(l) - 1 }

func newBucket(depth uint) bucket {
	return bucket{make([]entry, bucketEntries), &bucketLoad{depth: depth}}
}

func newIndex() index { return index{directory: []bucket{newBucket(0)}} }

func (x *index) bucket(hash uint32) bucket { return x.directory[uint64(hash)>>(32-x.depth)] }

// A search seldom reads more entries than this.
const usualProbes = 4

// home returns the entries at which a search for a hash starts.
func (x *index) home(hash uint32) *[usualProbes]entry {
	return (*[usualProbes]entry)(x.bucket(hash).entries[min(hash&bucketMask, bucketEntries-usualProbes):])
}

// first returns the first entry that has a hash, which is almost surely its key's.
func (x *index) first(hash uint32) link {
	entries, i := x.bucket(hash).entries, hash&bucketMask
	for entries[i].link != 0 && entries[i].hash != hash {
		i = (i + 1) & bucketMask
	}
	return entries[i].link
}

func (x *index) add(hash, slot uint32) {
	for x.bucket(hash).count >= bucketLimit {
		x.split(hash)
	}
	x.bucket(hash).add(entry{hash, linkTo(slot)})
}

func (b bucket) add(e entry) {
	i := e.hash & bucketMask
	for b.entries[i].link != 0 {
		i = (i + 1) & bucketMask
	}
	b.entries[i] = e
	b.count++
}

func (x *index) split(hash uint32) {
	low := x.bucket(hash)
	if low.depth == x.depth {
		doubled := make([]bucket, 2*len(x.directory))
		for i := range doubled {
			doubled[i] = x.directory[i/2]
		}
		x.directory = doubled
		x.depth++
	}
	entries := [bucketEntries]entry(low.entries)
	clear(low.entries)
	low.count, low.depth = 0, low.depth+1
	x.fill(hash|1<<(32-low.depth), newBucket(low.depth))
	for _, e := range entries {
		if e.link != 0 {
			x.bucket(e.hash).add(e)
		}
	}
}

// fill points the run of the directory that has hash at b.
func (x *index) fill(hash uint32, b bucket) {
	run := 1 << (x.depth - b.depth)
	start := int(uint64(hash)>>(32-x.depth)) &^ (run - 1)
	for i := range run {
		x.directory[start+i] = b
	}
}

// remove shifts later entries back into the hole, so no tombstone is left.
func (x *index) remove(hash, slot uint32) {
	b := x.bucket(hash)
	hole := hash & bucketMask
	for b.entries[hole].link != linkTo(slot) {
		hole = (hole + 1) & bucketMask
	}
	for i := (hole + 1) & bucketMask; b.entries[i].link != 0; i = (i + 1) & bucketMask {
		if home := b.entries[i].hash; (i-home)&bucketMask >= (i-hole)&bucketMask {
			b.entries[hole], hole = b.entries[i], i
		}
	}
	b.entries[hole] = entry{}
	b.count--
	x.merge(hash)
}

// merge joins a bucket with its twin once both are nearly empty.
func (x *index) merge(hash uint32) {
	b := x.bucket(hash)
	if b.depth == 0 || b.count > bucketLimit/4 {
		return
	}
	twin := x.bucket(hash ^ 1<<(32-b.depth))
	if twin.depth != b.depth || twin.count > bucketLimit/4 {
		return
	}
	for _, e := range twin.entries {
		if e.link != 0 {
			b.add(e)
		}
	}
	b.depth--
	x.fill(hash, b)
}
