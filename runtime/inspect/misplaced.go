package inspect

import (
	"fmt"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
	"github.com/tandem-platform/tandem/transport/shard"
)

// checkPlacement lists the entries of partitioned maps and sets whose keys
// another shard owns, and returns an error if there are any.
func (s *session) checkPlacement(state *replay.State) error {
	if state.Root == nil {
		return nil
	}
	standing := state.Standing()
	if standing.IsOnlyShard() {
		return nil
	}
	held := partitionsHeld(standing)
	owners := shard.OwnersAmong(standing.Place.Count)
	count := 0
	for _, f := range state.Root.Table.Entity.Fields {
		if f.Sharding != model.Partitioned || f.Retired {
			continue
		}
		kind := state.Schema.KeyType(f.Type).Kind
		for _, row := range state.Sorted(state.Root.Collection(f.ID)) {
			partition := shard.OfEncoded(kind, []byte(row.Key))
			if !held.Has(partition) {
				fmt.Fprintf(s.out, "misplaced: %s belongs to shard %d\n", state.PathOf(row), owners[partition])
				count++
			}
		}
	}
	if count == 0 {
		return nil
	}
	return fmt.Errorf("the journal is sound, but %v holds entries whose keys belong to other shards, %d in all; %s", standing.Place, count, move.RepairAdvice)
}

// partitionsHeld returns a shard's own partitions, and those that a reshard is copying to it.
func partitionsHeld(standing move.Standing) shard.Set {
	held := standing.Place.Partitions()
	next, err := shard.ParseLayout(standing.Next)
	if err != nil || standing.Phase < move.Copying {
		return held
	}
	return held.Or(shard.Place{Index: standing.Place.Index, Count: len(next)}.Partitions())
}
