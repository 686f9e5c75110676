package builtin

import (
	"cmp"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport/shard"
)

const (
	// MaxReplyBytes is the room for the replies of each KeyClass.
	MaxReplyBytes = 256 << 20
	// replyOverhead is about what a reply takes besides its key and payload.
	replyOverhead = 160
)

// KeyClass says how long a key is remembered. Each class has its own room, so
// neither can cause the other's keys to be refused.
type KeyClass int

// The classes. Each is also the number of the index that orders its replies by age.
const (
	UserKey  KeyClass = iota // chosen by a user, who may repeat it a day later
	RetryKey                 // made up by a client, for its own retries
)

var keyClasses = [...]KeyClass{UserKey, RetryKey}

// ClassOf returns the class of a stored key, which is CHANNEL/KEY. Only a client's own keys have serials.
func ClassOf(key string, serial uint64) KeyClass {
	_, given, _ := strings.Cut(key, "/")
	if serial != 0 || strings.HasPrefix(given, frame.RetryKeyPrefix) {
		return RetryKey
	}
	return UserKey
}

// Lifetime returns how long a key of the class is sure to be remembered.
func (c KeyClass) Lifetime() time.Duration {
	if c == RetryKey {
		return frame.ReplyGuarantee
	}
	return frame.KeyLifetime
}

// Replies remembers the last reply under each key, so that a request sent again
// is not run again. No reply is forgotten within its class's lifetime.
type Replies struct {
	root       *store.Table[store.NoKey, root]
	retryBytes *store.Sum // the part of the root's replyBytes that is under retry keys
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
	for _, class := range keyClasses {
		store.AddIndex(replies, store.Index[string, store.Item[Reply], age]{
			Value: func(key *string, item *store.Item[Reply]) (age, bool) {
				return age{item.Value.At, *key}, ClassOf(*key, item.Value.Serial) == class
			},
			Compare: func(a, b age) int { return cmp.Compare(a.at, b.at) },
		})
	}
	p.retryBytes = store.AddSum(replies, func(key *string, item *store.Item[Reply]) int64 {
		if ClassOf(*key, item.Value.Serial) != RetryKey {
			return 0
		}
		return sizeOf(*key, item.Value)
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

// Get returns the reply under a key, if one from the last frame.KeyLifetime is still held.
func (p *Replies) Get(key string, now int64) (Reply, bool) {
	reply, found := p.handle().Get(key)
	return reply, found && time.Duration(now-reply.At) < frame.KeyLifetime
}

// Put remembers a reply.
func (p *Replies) Put(key string, reply Reply) {
	growth := sizeOf(key, reply)
	old, found := p.handle().Get(key)
	if found {
		growth -= sizeOf(key, old)
	}
	p.handle().Put(key, reply)
	p.root.At(0).Write().replyBytes += growth
}

func sizeOf(key string, reply Reply) int64 {
	return int64(replyOverhead + len(key) + len(reply.Payload))
}

// MakeRoom forgets a few expired replies, and reports whether there is room for another key of a class.
func (p *Replies) MakeRoom(class KeyClass, now int64) bool {
	for _, each := range keyClasses {
		p.expire(each, now)
	}
	return !p.isFull(class)
}

// NextExpiry returns when the oldest key of a class may be forgotten. The class must have a key.
func (p *Replies) NextExpiry(class KeyClass) time.Time {
	oldest, _, _ := p.byAge(class).End(false)
	return time.Unix(0, oldest.at).UTC().Add(class.Lifetime())
}

func (p *Replies) byAge(class KeyClass) store.Sorted[age, Reply] {
	return store.IndexOf[age](p.handle(), int(class))
}

func (p *Replies) isFull(class KeyClass) bool {
	used := p.retryBytes.Total()
	if class == UserKey {
		used = p.root.At(0).Read().replyBytes - used
	}
	return used >= MaxReplyBytes
}

func (p *Replies) expire(class KeyClass, now int64) {
	const (
		whenFull  = 1024
		otherwise = 2 // for each new key, which is enough to shrink
	)
	for forgotten := range whenFull {
		oldest, reply, found := p.byAge(class).End(false)
		if !found || time.Duration(now-oldest.at) < class.Lifetime() {
			return
		}
		if forgotten >= otherwise && !p.isFull(class) {
			return
		}
		p.handle().Delete(oldest.key)
		p.root.At(0).Write().replyBytes -= sizeOf(oldest.key, reply)
	}
}
