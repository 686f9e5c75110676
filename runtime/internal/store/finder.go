package store

import (
	"math/bits"

	"github.com/tandem-platform/tandem/internal/prefetch"
)

// A smaller table stays in the processor's cache by itself.
const largeTable = 4096

// Places is how many keys a Finder guesses for at once. Each lies at a place, from 0 up.
const Places = 32

// PlaceSet has a bit for each place.
type PlaceSet uint32

// First returns the lowest place of a set that is not empty.
func (s PlaceSet) First() int { return bits.TrailingZeros32(uint32(s)) % Places }

// Rest returns the set without its lowest place.
func (s PlaceSet) Rest() PlaceSet { return s & (s - 1) }

// Finder guesses the rows of keys that will soon be looked up in one of the root's maps or sets.
//
// In a large state, a message's time goes mostly on waiting for memory: first for its key's index entry,
// and then for its row. So a guess is made in steps, each of which prefetches what the next will read.
// A step is for many keys, whose waits then overlap. A wrong guess costs only time.
type Finder struct {
	// PrefetchEntries hashes the keys, and prefetches their index entries.
	PrefetchEntries func(PlaceSet)
	// PrefetchRows reads those entries, and prefetches their rows.
	PrefetchRows func(PlaceSet)

	hashes   [Places]uint32
	guesses  [Places]link // probably the keys' rows; zero if a key has none
	expected *link        // the collection's
	size     *int         // of its table
}

// NewFinder returns a Finder for a field of the root. keys has the address of each place's key.
func NewFinder[K comparable](s *Store, rootID int64, fieldID uint16, keys *[Places]*K) *Finder {
	return fieldOf(s.byID[rootID], fieldID).rows.(rows[K]).newFinder(keys)
}

func (c *collection[K, F]) newFinder(keys *[Places]*K) *Finder {
	t := c.table
	f := &Finder{expected: &c.expected[c.finders%len(c.expected)], size: &t.rows.count}
	c.finders++
	f.PrefetchEntries = func(places PlaceSet) {
		if t.rows.count == 0 { // an app may have no use for one of its maps
			return
		}
		for ; places != 0; places = places.Rest() {
			at := places.First()
			f.hashes[at] = t.hash(c.number, 0, keys[at])
			prefetch.Add(&t.store.burst, t.index.home(f.hashes[at]))
		}
		t.store.burst.Issue()
	}
	f.PrefetchRows = func(places PlaceSet) {
		if t.rows.count == 0 {
			return
		}
		for ; places != 0; places = places.Rest() {
			at := places.First()
			guess := t.index.first(f.hashes[at])
			f.guesses[at] = guess
			if guess != 0 {
				prefetch.Add(&t.store.burst, t.rows.at(guess.slot()))
			}
		}
		t.store.burst.Issue()
	}
	return f
}

// IsLarge reports whether the map is large enough to gain by prefetching.
func (f *Finder) IsLarge() bool { return *f.size >= largeTable }

// Expect has lookups try a place's guess first, which spares them the hash.
func (f *Finder) Expect(at int) { *f.expected = f.guesses[at] }

// holdsKey reports whether a row is that of a key in an owner's collection.
func (c *collection[K, F]) holdsKey(at link, owner uint32, key *K) bool {
	r := c.table.rows.peek(at.slot())
	return r != nil && r.live && r.owner == owner && r.collection == c.number && r.key == *key
}

// Slot returns that of a place's guess. The row may have been deleted since, or there may be none.
func (f *Finder) Slot(at int) uint32 { return f.guesses[at].slot() }

// EntitiesOf returns what gives the entity in a slot, if there is one, for a map of the root.
func EntitiesOf[K comparable, E any](s *Store, rootID int64, fieldID uint16) func(slot uint32) (E, bool) {
	return fieldOf(s.byID[rootID], fieldID).view.(*view[K, E]).ifLive
}
