package store

import "github.com/tandem-platform/tandem/internal/prefetch"

// A smaller table stays in the processor's cache by itself.
const largeTable = 4096

// Finder guesses the rows of keys that will soon be looked up in one of the root's maps or sets.
//
// In a large state, a message's time goes mostly on waiting for memory: first for its key's index entry,
// and then for its row. So a guess is made in steps, each of which prefetches what the next will read.
// The keys lie at numbered places, and a step is for a range of those. A wrong guess costs only time.
type Finder struct {
	// PrefetchEntries hashes the keys, and prefetches their index entries.
	PrefetchEntries func(from, to int)
	// PrefetchRows reads those entries, and prefetches their rows.
	PrefetchRows func(from, to int)

	guesses  []guess // by place
	expected *link   // the collection's
	size     *int    // of its table
}

type guess struct {
	hash uint32
	row  link // probably the key's; zero if it has none
}

// NewFinder returns a Finder for a field of the root. keys has the address of each place's key.
func NewFinder[K comparable](s *Store, rootID int64, fieldID uint16, keys []*K) *Finder {
	return fieldOf(s.byID[rootID], fieldID).rows.(rows[K]).newFinder(keys)
}

func (c *collection[K, F]) newFinder(keys []*K) *Finder {
	t := c.table
	guesses := make([]guess, len(keys))
	f := &Finder{guesses: guesses, expected: &c.expected[c.finders%len(c.expected)], size: &t.rows.count}
	c.finders++
	f.PrefetchEntries = func(from, to int) {
		if t.rows.count == 0 { // an app may have no use for one of its maps
			return
		}
		for at := from; at < to; at++ {
			hash := t.hash(c.number, 0, keys[at])
			guesses[at] = guess{hash: hash}
			t.index.prefetch(hash)
		}
	}
	f.PrefetchRows = func(from, to int) {
		if t.rows.count == 0 {
			return
		}
		for at := from; at < to; at++ {
			row := t.index.first(guesses[at].hash)
			guesses[at].row = row
			if row != 0 {
				prefetch.Value(t.rows.at(row.slot()))
			}
		}
	}
	return f
}

// IsLarge reports whether the map is large enough to gain by prefetching.
func (f *Finder) IsLarge() bool { return *f.size >= largeTable }

// Expect has lookups try a place's guess first, which spares them the hash.
func (f *Finder) Expect(at int) { *f.expected = f.guesses[at].row }

// findExpected returns the key's row if that is one of those expected.
func (c *collection[K, F]) findExpected(owner uint32, key *K) link {
	for i := range min(c.finders, len(c.expected)) {
		r := c.table.rows.peek(c.expected[i].slot())
		if r != nil && r.live && r.owner == owner && r.collection == c.number && r.key == *key {
			return c.expected[i]
		}
	}
	return 0
}

// Slot returns that of a place's guess. The row may have been deleted since, or there may be none.
func (f *Finder) Slot(at int) uint32 { return f.guesses[at].row.slot() }

// EntitiesOf returns what gives the entity in a slot, if there is one, for a map of the root.
func EntitiesOf[K comparable, E any](s *Store, rootID int64, fieldID uint16) func(slot uint32) (E, bool) {
	return fieldOf(s.byID[rootID], fieldID).view.(*view[K, E]).ifLive
}
