package engine

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/restored"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

var errPaused = errors.New("the app is being resharded; try again shortly")

// ErrNoLayout is the error for whatever needs the addresses that a restore has dropped.
var ErrNoLayout = errors.New("this shard was restored from a backup, and has not been told where the others are; start it with --shards")

// Founding is the place that a new pair is to take. One whose Index is not in
// Layout is a spare, which a reshard may bring in. The zero value is no sharding.
type Founding struct {
	Index  int
	Layout shard.Layout

	// Restored is the note of the restore that made the node's folder, if one did.
	Restored restored.Note
	// OwnAddress is where the node listens, among its shard's addresses in Layout. It is empty if none is the node's.
	OwnAddress string
	// TakeOver names a restored cluster that, by the operator's word, replaces its original.
	TakeOver string
}

// Shard is the pair's place among its app's shards. An app that is not sharded is the only one.
type Shard struct {
	Routing     shard.Routing // of timers and commands
	Partitioned []*PartitionedField

	root   store.Root
	shared []model.Field
	keyed  []uint32 // the types of the messages that have keys

	schema *model.Schema
	state  *txn.State
	draft  *Draft

	// A primary's copy of what is stored. A backup's is out of date.
	standing move.Standing
	owned    shard.Set
	home     shard.Partition // the lowest of those, which stays for as long as the shard does
}

func (s *Shard) init(schema *model.Schema, state *txn.State, draft *Draft) {
	*s = Shard{Routing: shard.NewRouting(schema, nil), schema: schema, state: state, draft: draft}
	s.load()
	if schema.Root != "" {
		s.root = state.Store.RootOf(int64(schema.Entity(schema.Root).ID))
	}
	s.shared = s.RootFields(model.Shared)
	for _, m := range schema.Messages {
		if m.ShardKey != "" {
			s.keyed = append(s.keyed, m.ID)
		}
	}
	for _, f := range s.RootFields(model.Partitioned) {
		field := &PartitionedField{ID: f.ID, shard: s, name: f.Name, keyType: schema.KeyType(f.Type)}
		s.Partitioned = append(s.Partitioned, field)
		s.Root().Partition(f.ID, field)
	}
}

func (s *Shard) load() {
	s.standing = s.Standing()
	s.owned = s.standing.Place.Partitions()
	s.owned.Add(shard.Keyless) // a client may choose any shard for those
	s.home = 0
	for s.home < shard.Partitions && !s.owned.Has(s.home) {
		s.home++
	}
}

// Standing returns the stored place, layout and phase of any reshard.
func (s *Shard) Standing() move.Standing {
	standing, _ := s.state.Builtin.Standing()
	return standing
}

// SetStanding stores a new standing, in the batch under way.
func (s *Shard) SetStanding(standing move.Standing) {
	s.state.Builtin.SetStanding(standing)
	s.draft.CommitBuiltin()
	s.load()
}

// Place returns a primary's index among the shards, and their count.
func (s *Shard) Place() shard.Place { return s.standing.Place }

// IsWhole reports whether a primary is its app's only shard.
func (s *Shard) IsWhole() bool { return s.standing.Place.Count == 1 }

// Serving reports whether a primary may run handlers: it is no spare, and no reshard has paused it.
func (s *Shard) Serving() bool { return s.standing.Phase == move.Serving && s.standing.Owns() }

// Draining reports whether a primary may handle the app's messages to itself. Those go on in the first phase of a reshard, which waits for the last of them.
func (s *Shard) Draining() bool { return s.standing.Phase <= move.Paused && s.standing.Owns() }

// Layout returns a primary's stored layout.
func (s *Shard) Layout() string { return s.standing.Layout }

// homeOf returns the first of some partitions that is a key's and is this shard's, or else one that stays with this shard.
func (s *Shard) homeOf(candidates ...shard.Partition) shard.Partition {
	for _, p := range candidates {
		if p < shard.Partitions && s.owned.Has(p) {
			return p
		}
	}
	return s.home
}

// Resharding reports whether a reshard has paused a primary.
func (s *Shard) Resharding() bool { return s.standing.Phase != move.Serving }

// LacksLayout reports whether the pair is one of several shards, and has no addresses for them.
func (s *Shard) LacksLayout() bool {
	return s.standing.Owns() && s.standing.Place.Count > 1 && s.standing.Layout == ""
}

// Broadcasts returns a sum that is the same on shards that have handled the same broadcasts.
func (s *Shard) Broadcasts() uint64 { return s.state.Builtin.Broadcasts() }

// Root returns the root entity of a model that has one.
func (s *Shard) Root() store.Root { return s.root }

// RootFields returns the root's fields that are spread among the shards in one way.
func (s *Shard) RootFields(sharding model.Sharding) (fields []model.Field) {
	root := s.schema.Entity(s.schema.Root)
	if root == nil {
		return nil
	}
	for _, f := range root.Fields {
		if f.Sharding == sharding && !f.Retired {
			fields = append(fields, f)
		}
	}
	return fields
}

// found founds a shard, or checks that the flags fit the shard that was founded.
func (s *Shard) found(wanted Founding) error {
	tables := s.state.Builtin
	stored, given := tables.Standing()
	isNew := !given && !tables.Started()
	switch {
	case isNew && wanted.Index < len(wanted.Layout):
		s.SetStanding(move.Standing{Place: shard.Place{Index: wanted.Index, Count: len(wanted.Layout)}, Layout: wanted.Layout.String()})
	case isNew && wanted.Index > 0:
		tables.SetStarted() // it will get what shard 0's hooks have made
		s.SetStanding(move.Standing{Place: shard.Place{Index: wanted.Index}})
	case wanted.Index != stored.Place.Index:
		return fmt.Errorf("this data is that of shard %d, not of --shard %d", stored.Place.Index, wanted.Index)
	}
	return nil
}

// checkLayout speaks up if --shards is not the stored layout, which is the one that counts.
func (s *Shard) checkLayout(given shard.Layout, log *slog.Logger) error {
	stored := s.standing
	switch {
	case len(given) == 0, !stored.Owns(), given.String() == stored.Layout, given.String() == stored.Next:
	case stored.Place.Generation == 0 && len(given) != stored.Place.Count:
		return fmt.Errorf(`this data is that of %v, and --shards names %d; leave that out, and use "tandem reshard"`, stored.Place, len(given))
	default:
		log.Warn(`--shards has no effect, because the app already has a layout; "tandem reshard" changes that`, "layout", stored.Layout)
	}
	return nil
}

// admit returns why a message cannot be handled here and now, or nil.
func (s *Shard) admit(routing *shard.Routing, m transport.Message) error {
	switch {
	case !s.Serving():
		return errPaused
	case s.IsWhole():
		return nil
	}
	return s.checkOwner(routing.Partition(m.Type, m.Payload))
}

// Admits reports whether a call on a channel is for this shard, and could run now.
func (s *Shard) Admits(channel *Channel, m transport.Message) bool {
	return s.admit(&channel.Routing, m) == nil
}

func (s *Shard) checkOwner(p shard.Partition) error {
	if s.owned.Has(p) {
		return nil
	}
	return fmt.Errorf("its key belongs to shard %d, and this is %v", shard.OwnersAmong(s.Place().Count)[p], s.Place())
}

// countBroadcast lets a reshard see that no broadcast has reached only some of the shards.
func (s *Shard) countBroadcast(channel *Channel, m transport.Message) {
	if s.Place().Count > 1 && !channel.IsQuery(m.Type) {
		s.state.Builtin.SetBroadcasts(s.Broadcasts() + xxhash.Sum64(m.Payload) + uint64(m.Type))
		s.draft.CommitBuiltin()
	}
}
