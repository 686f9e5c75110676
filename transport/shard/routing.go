package shard

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
)

// Routing finds the partition of each encoded message on a channel, without generated code. It is safe
// for concurrent use. The zero Routing treats every message as [Keyless].
type Routing struct {
	keys      []key
	broadcast bool
}

type key struct {
	messageType uint32
	field
}

// NewRouting returns the routing of a channel's messages, or of all the model's messages if channel is
// nil.
func NewRouting(schema *model.Schema, channel *model.Channel) Routing {
	routing := Routing{broadcast: channel != nil && channel.Broadcast}
	for _, m := range schema.Messages {
		if path, err := schema.Path(m, m.ShardKey); err == nil && (channel == nil || slices.Contains(channel.Messages, m.Name)) {
			routing.keys = append(routing.keys, key{m.ID, fieldAt(path)})
		}
	}
	return routing
}

// Partition returns the partition of an encoded message. A malformed message gets a partition too, and
// the shard that owns that partition makes a dead letter of it.
func (r *Routing) Partition(messageType uint32, payload []byte) Partition {
	for i := range r.keys {
		if k := &r.keys[i]; k.messageType == messageType {
			var room scratch
			return Of(k.in(payload, &room))
		}
	}
	if r.broadcast {
		return Broadcast
	}
	return Keyless
}

// Learn adds the keys that only another routing has. A message's key never changes, so a client that remembers
// them sends a repeat to the shard that had the original, even after a rollback to a model without that message.
func (r *Routing) Learn(other Routing) {
	for _, k := range other.keys {
		if !slices.ContainsFunc(r.keys, func(known key) bool { return known.messageType == k.messageType }) {
			r.keys = append(slices.Clip(r.keys), k)
		}
	}
}

// Encode returns the routing in the form that a node sends to its clients.
func (r *Routing) Encode() string {
	b := wire.AppendBool(nil, r.broadcast)
	for _, k := range r.keys {
		b = wire.AppendArray(wire.AppendUint(wire.AppendUint(b, uint64(k.messageType)), uint64(k.form)), len(k.path))
		for _, id := range k.path {
			b = wire.AppendUint(b, uint64(id))
		}
	}
	return string(b)
}

// DecodeRouting decodes a routing that [Routing.Encode] encoded. The empty string gives the zero
// Routing.
func DecodeRouting(encoded string) (routing Routing, err error) {
	r := wire.NewReader([]byte(encoded))
	routing.broadcast = r.More() && r.Bool()
	for r.More() {
		k := key{uint32(r.Uint(32)), field{form: form(r.Uint(8))}}
		for n := r.Array(); n > 0; n-- {
			k.path = append(k.path, uint16(r.Uint(16)))
		}
		routing.keys = append(routing.keys, k)
		if k.form > unsigned {
			r.Fail(errors.New("a key is of no known kind"))
		}
	}
	if r.Err() != nil {
		return Routing{}, fmt.Errorf("routing: %w", r.Err())
	}
	return routing, nil
}
