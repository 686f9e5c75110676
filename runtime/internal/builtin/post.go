package builtin

import (
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/transport/shard"
)

// The names of the runtime's two channels, which carry Posts.
const (
	LocalChannel  = "@self"
	RemoteChannel = "@shards"
)

// Post is the payload of a message from an app to itself: one for a handler, or a deferred reply.
type Post struct {
	Partition   shard.Partition // Keyless if it stays on its shard
	TraceParent string
	Ticket      string        // empty unless it is a reply
	Outcome     frame.Outcome // of a reply
	Payload     []byte
}

// AppendTo appends the post's encoding.
func (p *Post) AppendTo(b []byte) []byte {
	b = wire.AppendString(wire.AppendUint(b, uint64(p.Partition)), p.TraceParent)
	return append(wire.AppendUint(wire.AppendString(b, p.Ticket), uint64(p.Outcome)), p.Payload...)
}

// ParsePost is the reverse of AppendTo. The post's payload aliases encoded.
func ParsePost(encoded []byte) (Post, error) {
	var r wire.Reader
	r.Reset(encoded)
	p := Post{shard.Partition(r.Uint(16)), r.Text(), r.Text(), frame.Outcome(r.Uint(8)), r.Rest()}
	return p, r.Err()
}

// PartitionOfPost reads only the partition of an encoded post.
func PartitionOfPost(encoded []byte) shard.Partition {
	var r wire.Reader
	r.Reset(encoded)
	return shard.Partition(r.Uint(16))
}
