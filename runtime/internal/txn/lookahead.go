package txn

import (
	"slices"

	"github.com/tandem-platform/tandem/runtime/internal/store"
)

const (
	// Places is how many messages may be decoded ahead of their turn. Each waits at a place, from 0 up.
	Places = 32
	// InTurn is the place of a message that has not been decoded ahead.
	InTurn = Places
)

// Lookahead takes a handler's messages through the steps of prefetching. Each step reads what
// the one before it has prefetched, so the engine runs a few other messages between them.
type Lookahead interface {
	// Attach gives it the app's state, and returns what runs the app's prefetch hooks for a place, or nil if there are none.
	Attach(*State) (hooks func(at int))
	// Worthwhile reports whether messages have anything to gain by this just now.
	Worthwhile() bool
	// Decode decodes messages into the places from first on, and prefetches their keys' index entries.
	Decode(first int, payloads [][]byte)
	// PrefetchRows prefetches the rows that those entries lead to.
	PrefetchRows(from, to int)
}

// Decoder is the Lookahead for messages of type M, and gives their handler each in its turn.
type Decoder[M any] struct {
	decode   func(*M, []byte) error
	keys     []func(*State) (finder *store.Finder, hook func(at int))
	finders  []*store.Finder
	state    *State // that the finders are for
	hooks    func(at int)
	messages [Places + 1]M
	errs     [Places + 1]error
}

// NewDecoder returns a Decoder that has no keys yet.
func NewDecoder[M any](decode func(*M, []byte) error) *Decoder[M] { return &Decoder[M]{decode: decode} }

// AddKey declares that a field of the messages is a key of a field of the root. hook, unless it is nil, is given the key's entity.
func AddKey[M, E any, K comparable](d *Decoder[M], rootID int64, fieldID uint16, key func(*M) *K, hook func(*M, E)) {
	keys := make([]*K, Places)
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

// Decode implements Lookahead.
func (d *Decoder[M]) Decode(first int, payloads [][]byte) {
	for i, payload := range payloads {
		d.errs[first+i] = d.decode(&d.messages[first+i], payload)
	}
	for _, finder := range d.finders {
		finder.PrefetchEntries(first, first+len(payloads))
	}
}

// PrefetchRows implements Lookahead.
func (d *Decoder[M]) PrefetchRows(from, to int) {
	for _, finder := range d.finders {
		finder.PrefetchRows(from, to)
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
