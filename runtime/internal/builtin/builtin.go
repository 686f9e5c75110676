// Package builtin is the state that the runtime keeps beside an app's. It lives
// in the same store, so it is undone, replicated and snapshotted in the same way.
//
// All that changes it must be called within a transaction.
package builtin

import (
	"cmp"
	"unsafe"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// The fields of the runtime's root. Its collections are added in this order.
const (
	TimersField = iota + 1
	RepliesField
	settledField
	partitionWatermarksField
	groupsField
	startedField
	replyBytesField
	StandingField
	broadcastsField
	originField
	waitersField
	EffectsField
	parkedField
)

type root struct {
	started    bool
	replyBytes int64
	standing   string
	broadcasts uint64
	origin     string
}

// Tables is the runtime's part of one store.
type Tables struct {
	Timers  Timers
	Replies Replies
	Waiters Waiters
	Effects Effects

	root  *store.Table[store.NoKey, root]
	owned ownedCache
}

// New adds the runtime's tables to a store.
func New(s *store.Store) *Tables {
	t := &Tables{root: store.NewTable(s, store.Entity[store.NoKey, root]{Name: "the runtime's root", Root: true, AppendChanges: appendRoot, ReadChanges: readRoot})}
	t.Timers.init(t.root)
	t.Replies.init(t.root)
	store.AddItems(t.root, settledField, "settled dead letters", numberKey, store.Codec[struct{}]{}).AsOrderedMap()
	store.AddItems(t.root, partitionWatermarksField, "floors", binaryString, binaryString)
	store.AddItems(t.root, groupsField, "groups", binaryString, binaryString).AsOrderedMap()
	t.Waiters.init(t.root)
	t.Effects.init(t.root)
	store.AddItems(t.root, parkedField, "parked posts", numberKey, binaryString).AsOrderedMap()
	return t
}

func handleOf[K comparable, V any](root *store.Table[store.NoKey, root], field int) store.Handle[K, V] {
	number := field - TimersField
	if field > originField {
		number -= originField - groupsField // the plain fields between are no collections
	}
	return store.HandleOf[K, V](root.At(0), number)
}

// Started reports whether the app's start hooks have run.
func (t *Tables) Started() bool { return t.root.At(0).Read().started }

// SetStarted notes that they have.
func (t *Tables) SetStarted() { t.root.At(0).Write().started = true }

// Settled returns the sequences of dead letters that have been retried or
// discarded, and are still in their outbox because older ones are.
func (t *Tables) Settled() store.Handle[uint64, struct{}] {
	return handleOf[uint64, struct{}](t.root, settledField)
}

// Parked returns the app's messages to itself that came while its program was too old to know them, in
// order. Each is a Post, sealed with its type as a timer's key is.
func (t *Tables) Parked() store.Handle[uint64, string] {
	return handleOf[uint64, string](t.root, parkedField)
}

func appendRoot(b []byte, was, now *root) []byte {
	b, fields := wire.BeginFields(b)
	if now.started != was.started {
		b = wire.AppendBool(fields.Add(b, startedField), now.started)
	}
	if now.replyBytes != was.replyBytes {
		b = wire.AppendInt(fields.Add(b, replyBytesField), now.replyBytes)
	}
	if now.standing != was.standing {
		b = wire.AppendString(fields.Add(b, StandingField), now.standing)
	}
	if now.broadcasts != was.broadcasts {
		b = wire.AppendUint(fields.Add(b, broadcastsField), now.broadcasts)
	}
	if now.origin != was.origin {
		b = wire.AppendString(fields.Add(b, originField), now.origin)
	}
	return b
}

func readRoot(r *wire.Reader, v *root) {
	for n := r.Map(); n > 0; n-- {
		switch r.Uint(16) {
		case startedField:
			v.started = r.Bool()
		case replyBytesField:
			v.replyBytes = r.Int(64)
		case StandingField:
			v.standing = r.Text()
		case broadcastsField:
			v.broadcasts = r.Uint(64)
		case originField:
			v.origin = r.Text()
		default:
			r.Skip()
		}
	}
}

var numberKey = store.Codec[uint64]{
	Append:  func(b []byte, number *uint64) []byte { return wire.AppendUint(b, *number) },
	Read:    func(r *wire.Reader, number *uint64) { *number = r.Uint(64) },
	Compare: cmp.Compare[uint64],
}

// binaryString is for keys and items that need not be text.
var binaryString = store.Codec[string]{
	Append:  func(b []byte, key *string) []byte { return wire.AppendBytes(b, bytesOf(*key)) },
	Read:    func(r *wire.Reader, key *string) { *key = r.Text() },
	Compare: cmp.Compare[string],
	Differs: func(a, b *string) bool { return *a != *b },
}

// bytesOf returns bytes that must not be changed.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// borrow returns a string that must not be kept.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
