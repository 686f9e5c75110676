package txn

import (
	"slices"

	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// InTurn is the place of a message that has not been decoded ahead.
const InTurn = store.Places

// Lookahead decodes a handler's messages ahead of their turn, and prefetches what it will read.
type Lookahead interface {
	// Attach gives it the app's state, and returns what runs the app's prefetch hooks for a place, or nil if there are none.
	Attach(*State) (hooks func(at int))
	// Worthwhile reports whether messages have anything to gain by this just now.
	Worthwhile() bool
	// Prefetch decodes the payloads at some places, and prefetches their keys' rows.
	Prefetch(payloads *[store.Places][]byte, places store.PlaceSet)
}

// Decoder is the Lookahead for messages of type M, and gives their handler each in its turn.
type Decoder[M any] struct {
	decode   func(*M, []byte) error
	keys     []func(*State) (finder *store.Finder, hook func(at int))
	finders  []*store.Finder
	state    *State // that the finders are for
	hooks    func(at int)
	messages [store.Places + 1]M
	errs     [store.Places + 1]error
}

// NewDecoder returns a Decoder that has no keys yet.
func NewDecoder[M any](decode func(*M, []byte) error) *Decoder[M] { return &Decoder[M]{decode: decode} }

// AddKey declares that a field of the messages is a key of a field of the root. hook, unless it is nil, is given the key's entity.
func AddKey[M, E any, K comparable](d *Decoder[M], rootID int64, fieldID uint16, key func(*M) *K, hook func(*M, E)) {
	keys := new([store.Places]*K)
	for at := range keys {
		keys[at] = key(&d.messages[at])
	}
	d.keys = append(d.keys, func(s *State) (*store.Finder, func(int)) {
		finder := store.NewFinder(&s.Store, rootID, fieldID, keys)
		if hook == nil {
			return finder, nil
		}
		entityAt := store.EntitiesOf[K, E](&s.Store, rootID, fieldID)
		return finder, func(at int) {
			if entity, found := entityAt(finder.Slot(at)); found && d.errs[at] == nil {
				hook(&d.messages[at], entity)
			}
		}
	})
}

// Attach implements Lookahead.
func (d *Decoder[M]) Attach(s *State) (hooks func(at int)) {
	if s != d.state { // a message may be on several channels
		d.state = s
		d.finders = nil
		d.hooks = nil
		for _, attach := range d.keys {
			finder, hook := attach(s)
			d.finders = append(d.finders, finder)
			d.hooks = joinHooks(d.hooks, hook)
		}
	}
	return d.hooks
}

// joinHooks takes nil for none.
func joinHooks(first, second func(at int)) func(at int) {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return func(at int) {
		first(at)
		second(at)
	}
}

// Worthwhile implements Lookahead.
func (d *Decoder[M]) Worthwhile() bool {
	return d.hooks != nil || slices.ContainsFunc(d.finders, (*store.Finder).IsLarge)
}

// Prefetch implements Lookahead.
func (d *Decoder[M]) Prefetch(payloads *[store.Places][]byte, places store.PlaceSet) {
	for rest := places; rest != 0; rest = rest.Rest() {
		at := rest.First()
		d.errs[at] = d.decode(&d.messages[at], payloads[at])
	}
	for _, finder := range d.finders {
		finder.PrefetchEntries(places)
	}
	for _, finder := range d.finders {
		finder.PrefetchRows(places)
	}
}

// Message returns the message of the transaction. It decodes the payload unless that has been done ahead.
func (d *Decoder[M]) Message(tx *Tx, payload []byte) (*M, error) {
	at := tx.place
	if at == InTurn {
		return &d.messages[at], d.decode(&d.messages[at], payload)
	}
	for _, finder := range d.finders {
		finder.Expect(at)
	}
	return &d.messages[at], d.errs[at]
}

// SetPlace says, after Begin, that the transaction's message has been decoded ahead.
func SetPlace(tx *Tx, at int) { tx.place = at }
