package storage

import (
	"maps"
	"slices"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
)

// Install replaces a backup's journal with its primary's snapshot. The old journal stays until the new is whole.
//
// It does not wait for the retained segments. It lists those that differ from the
// snapshot's, and Repairs fetches them afterwards, while the node follows as any backup does.
type Install struct {
	storage  *Storage
	snapshot *snapshot
	had      retained.Table // before the install
	onStored func()
	stored   bool
}

// BeginInstall empties the state, to take the primary's as of base. Storage must be Idle.
// It calls onStored once the new state is on disk.
func (s *Storage) BeginInstall(base journal.Position, onStored func()) *Install {
	i := &Install{storage: s, onStored: onStored, had: s.Retained.takeTrusted()}
	s.env.Fail(s.resetState())
	s.state.Engine.StartAt(base)
	s.Journal.startGeneration(s.options, base)
	i.snapshot = &snapshot{position: base, install: i}
	s.Snapshots.begin(i.snapshot)
	return i
}

// Add applies one of the snapshot's chunks. After an error the state is not fit for use.
func (i *Install) Add(chunk block.Block) error {
	i.snapshot.pending = append(i.snapshot.pending, chunk...)
	return FatalIfIncompatible(i.storage.state.Engine.Restore(chunk.Body()))
}

// End says that all the chunks have come.
func (i *Install) End() {
	repairs := &i.storage.Repairs
	wanted := i.storage.state.Engine.Segments.TakeRestored()
	i.snapshot.complete = true
	i.snapshot.segments = wanted
	var count, bytes int64
	for _, id := range slices.SortedFunc(maps.Keys(wanted), retained.ID.Compare) {
		switch {
		case i.had[id] != wanted[id]:
			repairs.require(id, retained.Uncopied)
		case repairs.faults.byID[id] != nil:
			repairs.require(id, retained.Damaged)
		default:
			continue
		}
		count++
		bytes += wanted[id].Size
	}
	i.had = nil
	if count > 0 {
		i.storage.env.Log.Info("copying what this node lacks of the primary's retained segments", "segments", count, "bytes", bytes)
	}
}

// Stored reports whether the new state is on disk.
func (i *Install) Stored() bool { return i.stored }

func (i *Install) finish() {
	i.stored = true
	i.onStored()
	i.storage.env.Log.Info("took the primary's snapshot", "record", i.snapshot.position.Seq, "entities", i.storage.state.Engine.Entities())
}
