package builtin

import (
	"cmp"
	"iter"
	"math"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

// effectOverhead is about what an effect takes besides its message.
const effectOverhead = 256

// Effects are those that have been started and are yet to be answered, by id.
type Effects struct {
	root  *store.Table[store.NoKey, root]
	bytes *store.Sum
}

// Effect is one of them. Its times are Unix nanoseconds.
type Effect struct {
	Type        uint32
	Payload     string
	Partition   shard.Partition // with which it moves in a reshard
	TraceParent string
	StartedAt   int64
	Attempts    int   // that have been claimed
	Due         int64 // of the next attempt, or Running
}

// Running is the Due of an effect whose last attempt has yet to end.
const Running = math.MaxInt64

// Message returns the effect's message, which must not be changed.
func (e *Effect) Message() transport.Message {
	return transport.Message{Type: e.Type, Payload: bytesOf(e.Payload)}
}

// AppendTo appends the effect's encoding.
func (e *Effect) AppendTo(b []byte) []byte {
	b = wire.AppendBytes(wire.AppendUint(wire.AppendArray(b, 7), uint64(e.Type)), bytesOf(e.Payload))
	b = wire.AppendString(wire.AppendUint(b, uint64(e.Partition)), e.TraceParent)
	return wire.AppendInt(wire.AppendInt(wire.AppendInt(b, e.StartedAt), int64(e.Attempts)), e.Due)
}

// ReadEffect is the reverse of AppendTo.
func ReadEffect(r *wire.Reader) Effect {
	r.Tuple(7)
	return Effect{uint32(r.Uint(32)), r.Text(), shard.Partition(r.Uint(16)), r.Text(), r.Int(64), int(r.Int(32)), r.Int(64)}
}

// turn orders the effects of each type by when they are due, and leads back to each one's id.
type turn struct {
	messageType uint32
	due         int64
	id          string
}

func (es *Effects) init(root *store.Table[store.NoKey, root]) {
	es.root = root
	effects := store.AddItems(root, EffectsField, "effects", binaryString, store.Codec[Effect]{
		Append:  func(b []byte, e *Effect) []byte { return e.AppendTo(b) },
		Read:    func(r *wire.Reader, e *Effect) { *e = ReadEffect(r) },
		Differs: func(a, b *Effect) bool { return *a != *b },
	})
	store.AddIndex(effects, store.Index[string, store.Item[Effect], turn]{
		Value: func(id *string, item *store.Item[Effect]) (turn, bool) {
			return turn{item.Value.Type, item.Value.Due, *id}, true
		},
		Compare: func(a, b turn) int {
			return cmp.Or(cmp.Compare(a.messageType, b.messageType), cmp.Compare(a.due, b.due))
		},
	})
	es.bytes = store.AddSum(effects, func(_ *string, item *store.Item[Effect]) int64 {
		return int64(effectOverhead + len(item.Value.Payload))
	})
}

// All returns the table.
func (es *Effects) All() store.Handle[string, Effect] {
	return handleOf[string, Effect](es.root, EffectsField)
}

// Bytes returns about how much memory the effects take.
func (es *Effects) Bytes() int64 { return es.bytes.Total() }

// From visits the effects of a type that are due at a time or later, soonest first. Those that are Running come last.
func (es *Effects) From(messageType uint32, due int64) iter.Seq2[string, Effect] {
	return func(yield func(string, Effect) bool) {
		store.IndexOf[turn](es.All(), 0).EachFrom(turn{messageType: messageType, due: due}, false, func(t turn, e Effect) bool {
			return t.messageType == messageType && yield(t.id, e)
		})
	}
}

// Types returns the types of the effects' messages.
func (es *Effects) Types() (types []uint32) {
	byTurn := store.IndexOf[turn](es.All(), 0)
	last, _, more := byTurn.End(true)
	for more {
		types = append(types, last.messageType)
		more = false
		byTurn.EachFrom(turn{messageType: last.messageType, due: math.MinInt64}, true, func(before turn, _ Effect) bool {
			last = before
			more = true
			return false
		})
	}
	return types
}
