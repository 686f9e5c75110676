package builtin

import (
	"cmp"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Waiters are the calls whose replies have been deferred, by ticket.
type Waiters struct {
	root *store.Table[store.NoKey, root]
}

// Waiter is one such call.
type Waiter struct {
	Key       string // under which Replies has it, or ""
	Deadline  int64  // Unix nanoseconds
	Partition shard.Partition
}

// AppendTo appends the waiter's encoding.
func (w *Waiter) AppendTo(b []byte) []byte {
	b = wire.AppendBytes(wire.AppendArray(b, 3), bytesOf(w.Key))
	return wire.AppendUint(wire.AppendInt(b, w.Deadline), uint64(w.Partition))
}

// ReadWaiter is the reverse of AppendTo.
func ReadWaiter(r *wire.Reader) Waiter {
	r.Tuple(3)
	return Waiter{r.Text(), r.Int(64), shard.Partition(r.Uint(16))}
}

func (ws *Waiters) init(root *store.Table[store.NoKey, root]) {
	ws.root = root
	waiters := store.AddItems(root, waitersField, "waiters", binaryString, store.Codec[Waiter]{
		Append:  func(b []byte, w *Waiter) []byte { return w.AppendTo(b) },
		Read:    func(r *wire.Reader, w *Waiter) { *w = ReadWaiter(r) },
		Differs: func(a, b *Waiter) bool { return *a != *b },
	})
	store.AddIndex(waiters, store.Index[string, store.Item[Waiter], age]{
		Value: func(ticket *string, item *store.Item[Waiter]) (age, bool) {
			return age{item.Value.Deadline, *ticket}, true
		},
		Compare: func(a, b age) int { return cmp.Compare(a.at, b.at) },
	})
}

// All returns the table.
func (ws *Waiters) All() store.Handle[string, Waiter] {
	return handleOf[string, Waiter](ws.root, waitersField)
}

// First returns the waiter whose deadline comes first, if there is any.
func (ws *Waiters) First() (ticket string, deadline int64, found bool) {
	first, _, found := store.IndexOf[age](ws.All(), 0).End(false)
	return first.key, first.at, found
}
