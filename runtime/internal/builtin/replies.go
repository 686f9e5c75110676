package builtin

import (
	"cmp"
	"time"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport/frame"
	"github.com/tandem-platform/tandem/transport/shard"
)

const (
	replyLifetime = 24 * time.Hour
	maxReplyBytes = 256 << 20
	// replyOverhead is about what a reply takes besides its key and payload.
	replyOverhead = 160
)

// Replies remembers the last reply under each key, so that a request sent again is not run again.
type Replies struct {
	root *store.Table[store.NoKey, root]
}

// Reply is a remembered frame.Reply.
type Reply struct {
	At      int64 // Unix nanoseconds
	Serial  uint64
	Request uint64 // a hash
	Outcome frame.Outcome
	Type    uint32
	Payload string
	// Partition is the request's, with which the reply moves in a reshard.
	Partition shard.Partition
}

// AppendTo appends the reply's encoding.
func (v *Reply) AppendTo(b []byte) []byte {
	b = wire.AppendUint(wire.AppendUint(wire.AppendInt(wire.AppendArray(b, 7), v.At), v.Serial), v.Request)
	b = wire.AppendBytes(wire.AppendUint(wire.AppendUint(b, uint64(v.Outcome)), uint64(v.Type)), bytesOf(v.Payload))
	return wire.AppendUint(b, uint64(v.Partition))
}

// ReadReply is the reverse of AppendTo.
func ReadReply(r *wire.Reader) Reply {
	r.Tuple(7)
	return Reply{r.Int(64), r.Uint(64), r.Uint(64), frame.Outcome(r.Uint(8)), uint32(r.Uint(32)), r.Text(), shard.Partition(r.Uint(16))}
}

func (p *Replies) init(root *store.Table[store.NoKey, root]) {
	p.root = root
	replies := store.AddItems(root, repliesField, "replies", binaryKey, store.Codec[Reply]{
		Append:  func(b []byte, v *Reply) []byte { return v.AppendTo(b) },
		Read:    func(r *wire.Reader, v *Reply) { *v = ReadReply(r) },
		Differs: func(a, b *Reply) bool { return *a != *b },
	})
	store.AddIndex(replies, store.Index[string, store.Item[Reply], age]{
		Value:   func(key *string, item *store.Item[Reply]) (age, bool) { return age{item.Value.At, *key}, true },
		Compare: func(a, b age) int { return cmp.Compare(a.at, b.at) },
	})
}

// age orders the replies, and leads back to each one's key.
type age struct {
	at  int64
	key string
}

func (p *Replies) handle() store.Handle[string, Reply] {
	return handleOf[string, Reply](p.root, repliesField)
}

// Get returns the reply under a key, if there is one that has not expired.
func (p *Replies) Get(key string, now int64) (Reply, bool) {
	reply, found := p.handle().Get(key)
	return reply, found && time.Duration(now-reply.At) < replyLifetime
}

// Put remembers a reply.
func (p *Replies) Put(key string, reply Reply) {
	if old, found := p.handle().Get(key); found {
		p.count(key, old, -1)
	}
	p.handle().Put(key, reply)
	p.count(key, reply, 1)
}

func (p *Replies) count(key string, reply Reply, sign int) {
	p.root.At(0).Write().replyBytes += int64(sign * (replyOverhead + len(key) + len(reply.Payload)))
}

// MakeRoom forgets a few old replies, and reports whether there is room for another key.
func (p *Replies) MakeRoom(now int64) bool {
	const atOnce = 1024
	full := func() bool { return p.root.At(0).Read().replyBytes >= maxReplyBytes }
	for forgotten := range atOnce {
		oldest, reply, found := store.IndexOf[age](p.handle(), 0).End(false)
		kept := time.Duration(now - oldest.at)
		// With room to spare, forgetting two for each new key is enough to shrink.
		if !found || kept < frame.ReplyGuarantee || !full() && (kept < replyLifetime || forgotten >= 2) {
			break
		}
		p.handle().Delete(oldest.key)
		p.count(oldest.key, reply, -1)
	}
	return !full()
}
