package builtin

import (
	"encoding/json"

	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Standing returns the pair's place among its app's shards, and whether it was ever given one.
func (t *Tables) Standing() (s move.Standing, given bool) {
	return ParseStanding(t.root.At(0).Read().standing)
}

// ParseStanding reads a stored standing. A pair that has none is the only shard of its app.
func ParseStanding(stored string) (s move.Standing, given bool) {
	s.Place = shard.Place{Count: 1}
	given = stored != "" && json.Unmarshal(bytesOf(stored), &s) == nil
	return s, given
}

// ownedCache holds the partitions that follow from one stored standing.
type ownedCache struct {
	standing   string
	partitions *shard.Set
}

// Owned returns the partitions that the pair owns, which the caller must not change.
func (t *Tables) Owned() *shard.Set {
	stored := t.root.At(0).Read().standing
	if t.owned.partitions == nil || t.owned.standing != stored {
		standing, _ := ParseStanding(stored)
		t.owned = ownedCache{stored, new(standing.Place.Partitions())}
	}
	return t.owned.partitions
}

// SetStanding changes it.
func (t *Tables) SetStanding(s move.Standing) {
	encoded, err := json.Marshal(s)
	if err != nil {
		panic(err) // it holds only strings and integers
	}
	t.root.At(0).Write().standing = string(encoded)
}

// Broadcasts returns a sum that is the same on shards that have handled the same broadcasts.
func (t *Tables) Broadcasts() uint64 { return t.root.At(0).Read().broadcasts }

// SetBroadcasts changes it.
func (t *Tables) SetBroadcasts(sum uint64) { t.root.At(0).Write().broadcasts = sum }

// PartitionWatermarks returns, by source, the partitions that a reshard has left ahead of its watermark.
func (t *Tables) PartitionWatermarks() store.Handle[string, string] {
	return handleOf[string, string](t.root, partitionWatermarksField)
}

// Groups returns how far each named group of subscribers has acked, by CHANNEL/GROUP.
func (t *Tables) Groups() store.Handle[string, string] {
	return handleOf[string, string](t.root, groupsField)
}
