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
	// A reply under a lent key may lose its payload if that is larger than this.
	largePayloadBytes = 256
)

// KeyClass says how long a key is remembered. Each class has its own room, so
// neither can cause the other's keys to be refused.
type KeyClass int

// The classes. Each is also the number of the index that orders its replies by age.
const (
	UserKey  KeyClass = iota // chosen by a user, who may repeat it a day later
	RetryKey                 // made up by a program, for its own retries
	LentKey                  // given by a client to one call after another that has no key; these are never refused
)

var keyClasses = [...]KeyClass{UserKey, RetryKey, LentKey}

// largeLentIndex orders by age the replies under lent keys that have large payloads.
const largeLentIndex = len(keyClasses)

// ClassOf returns the class of a stored key, which is CHANNEL/KEY. A user's keys have no serials.
func ClassOf(key string, serial uint64) KeyClass {
	given := key[strings.IndexByte(key, '/')+1:]
	switch {
	case strings.HasPrefix(given, frame.RetryKeyPrefix):
		return RetryKey
	case serial != 0:
		return LentKey
	}
	return UserKey
}

// DateOf returns the time to remember a reply by. For a key that is used again and again,
// that is the next whole second, so that most uses leave it where it is in the order by age.
func DateOf(serial uint64, now int64) int64 {
	if serial == 0 {
		return now
	}
	return now - now%int64(time.Second) + int64(time.Second)
}

// Lifetime returns how long a key of the class is sure to be remembered.
func (c KeyClass) Lifetime() time.Duration {
	if c == UserKey {
		return frame.KeyLifetime
	}
	return frame.ReplyGuarantee
}

// Replies remembers the last reply under each key, so that a request sent again
// is not run again. No reply is forgotten within its class's lifetime.
type Replies struct {
	root  *store.Table[store.NoKey, root]
	bytes [len(keyClasses)]*store.Sum
}

// Reply is a remembered frame.Reply.
type Reply struct {
	At      int64 // Unix nanoseconds; while it is deferred, its deadline, and its payload is its ticket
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
	replies := store.AddItems(root, RepliesField, "replies", binaryString, store.Codec[Reply]{
		Append:  func(b []byte, v *Reply) []byte { return v.AppendTo(b) },
		Read:    func(r *wire.Reader, v *Reply) { *v = ReadReply(r) },
		Differs: func(a, b *Reply) bool { return *a != *b },
	})
	addIndex := func(includes func(key string, reply *Reply) bool) {
		store.AddIndex(replies, store.Index[string, store.Item[Reply], age]{
			Value: func(key *string, item *store.Item[Reply]) (age, bool) {
				return age{item.Value.At, *key}, includes(*key, &item.Value)
			},
			Compare: func(a, b age) int { return cmp.Compare(a.at, b.at) },
		})
	}
	for _, class := range keyClasses {
		addIndex(func(key string, reply *Reply) bool { return ClassOf(key, reply.Serial) == class })
		p.bytes[class] = store.AddSum(replies, func(key *string, item *store.Item[Reply]) int64 {
			if ClassOf(*key, item.Value.Serial) != class {
				return 0
			}
			return sizeOf(*key, item.Value)
		})
	}
	addIndex(func(key string, reply *Reply) bool {
		return len(reply.Payload) > largePayloadBytes && ClassOf(key, reply.Serial) == LentKey
	})
}

// age orders the replies, and leads back to each one's key.
type age struct {
	at  int64
	key string
}

// All returns the table. Changes must go through the other methods, which keep count of its bytes.
func (p *Replies) All() store.Handle[string, Reply] {
	return handleOf[string, Reply](p.root, RepliesField)
}

// Get returns the reply under a key, if one from the last frame.KeyLifetime is still held.
func (p *Replies) Get(key string, now int64) (Reply, bool) {
	reply, found := p.All().Get(key)
	return reply, found && time.Duration(now-reply.At) < frame.KeyLifetime
}

// Put remembers a reply.
func (p *Replies) Put(key string, reply Reply) {
	growth := sizeOf(key, reply)
	old, found := p.All().Get(key)
	if found {
		growth -= sizeOf(key, old)
	}
	p.All().Put(key, reply)
	if growth != 0 {
		p.root.At(0).Write().replyBytes += growth
	}
}

// Complete replaces the ticket of a deferred reply with its outcome, unless the key has since been used for another call.
func (p *Replies) Complete(key, ticket string, outcome frame.Reply, now int64) {
	reply, found := p.All().Get(key)
	if !found || reply.Outcome != frame.Deferred || reply.Payload != ticket {
		return
	}
	reply.At = DateOf(reply.Serial, now)
	reply.Outcome = outcome.Outcome
	reply.Type = outcome.Type
	reply.Payload = string(outcome.Payload)
	p.Put(key, reply)
	p.Shrink()
}

// Shrink brings the replies under lent keys back within their room, by dropping the oldest large
// payloads. Those have almost surely been delivered, and their calls are still never run again.
func (p *Replies) Shrink() {
	const atOnce = 1024
	excess := p.bytes[LentKey].Total() - MaxReplyBytes
	for i := 0; i < atOnce && excess > 0; i++ {
		oldest, reply, found := store.IndexOf[age](p.All(), largeLentIndex).End(false)
		if !found {
			return
		}
		excess -= int64(len(reply.Payload))
		if reply.Outcome == frame.Refused {
			refusal := frame.Reply{Outcome: frame.Refused, Payload: bytesOf(reply.Payload)}
			reply.Payload, _ = refusal.Cause()
			reply.Outcome = frame.Failed
			reply.Type = 0
		}
		if reply.Outcome == frame.Done {
			reply.Outcome = frame.ReplyDropped
			reply.Payload = "the call has taken effect, but the app had no room to keep its reply"
		} else {
			reply.Payload = strings.ToValidUTF8(strings.Clone(reply.Payload[:min(len(reply.Payload), largePayloadBytes)]), "")
		}
		excess += int64(len(reply.Payload))
		p.Put(oldest.key, reply)
	}
}

func sizeOf(key string, reply Reply) int64 {
	return int64(replyOverhead + len(key) + len(reply.Payload))
}

// MakeRoom forgets a few expired replies, and reports whether there is room for another key of a class.
func (p *Replies) MakeRoom(class KeyClass, now int64) bool {
	for _, each := range keyClasses {
		p.expire(each, now)
	}
	return class == LentKey || !p.isFull(class)
}

// NextExpiry returns when the oldest key of a class may be forgotten. The class must have a key.
func (p *Replies) NextExpiry(class KeyClass) time.Time {
	oldest, _, _ := p.byAge(class).End(false)
	return time.Unix(0, oldest.at).UTC().Add(class.Lifetime())
}

func (p *Replies) byAge(class KeyClass) store.Sorted[age, Reply] {
	return store.IndexOf[age](p.All(), int(class))
}

func (p *Replies) isFull(class KeyClass) bool { return p.bytes[class].Total() >= MaxReplyBytes }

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
		p.All().Delete(oldest.key)
		p.root.At(0).Write().replyBytes -= sizeOf(oldest.key, reply)
	}
}
