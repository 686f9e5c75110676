package node

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// loaded is what the replica must know of the journal that a node starts with.
type loaded struct {
	released uint64
	damage   *replica.Damage
}

// load replays the journal. Damage that the peer or force could mend is no error.
func (n *Node) load(folder *replica.Folder) (loaded, error) {
	if n.config.distrust != nil {
		return n.lookAtDistrusted()
	}
	if n.config.salvage { // first, since the cut leaves no other trace
		folder.Behind = true
		if err := n.writeFolder(*folder); err != nil {
			return loaded{}, err
		}
	}
	replay := replayer{node: n, forced: n.config.salvage}
	opened, found, err := journal.Open(n.journalOptions(), journal.Replay{
		Chunk: n.engine.Restore, Record: replay.apply, Synced: folder.Synced, Salvage: n.config.salvage,
		BeforeCut: func(found journal.Recovery) error { return n.setAsideCut(*folder, found) },
	})
	if err == nil {
		if err = replay.finish(); err != nil {
			err = errors.Join(err, opened.Close())
		}
	}
	damage, damaged := errors.AsType[*journal.Damage](err)
	switch {
	case damaged:
		return n.loadDamaged(*folder, damage, found)
	case errors.Is(err, engine.ErrIncompatible), errors.Is(err, journal.ErrVersion):
		return loaded{}, &Fatal{err}
	case err != nil:
		return loaded{}, err
	}
	n.engine.StartAt(found.Last)
	n.disk.attach(opened, found.Last.Seq)
	n.snapshots.size = found.SnapshotBytes
	n.snapshots.recordBytes = found.RecordBytes
	if err := n.reportLoaded(folder, found); err != nil {
		return loaded{}, errors.Join(err, opened.Close())
	}
	return loaded{released: found.Stable}, nil
}

func (n *Node) reportLoaded(folder *replica.Folder, found journal.Recovery) error {
	if found.SyncedLost > 0 {
		n.log.Error("records that had been fsynced are lost", "records", found.SyncedLost, "cause", found.Cut)
		folder.Short = true
		folder.Synced = found.Last.Seq
		if err := n.writeFolder(*folder); err != nil {
			return err
		}
	} else if found.Cut != nil {
		n.log.Warn("cut a torn tail off the journal", "file", found.Cut.File, "offset", found.Cut.Offset)
	}
	n.log.Info("loaded", "record", found.Last.Seq, "entities", n.engine.Entities())
	if folder.IsJustRestored(found.Last.Epoch) {
		return n.reportRestored()
	}
	return nil
}

func (n *Node) loadDamaged(folder replica.Folder, cause *journal.Damage, found journal.Recovery) (loaded, error) {
	damage := &replica.Damage{Cause: cause, Salvageable: cause.Salvageable, Reached: max(found.Synced, found.Stable, found.Last.Seq)}
	if cause.Salvageable {
		damage.Readable = found.Last
	}
	switch {
	case n.config.Peer != "":
		n.log.Error("the data is damaged, and cannot be used as it is", "error", cause)
	case !cause.Salvageable:
		return loaded{}, &Fatal{fmt.Errorf("%w; keep the folder, and restore a backup", cause)}
	case !folder.ForcedBy(n.config.Force):
		return loaded{}, &Fatal{fmt.Errorf("%w. The journal had reached at least record %d, and can be read up to record %d. Put back what is damaged, or restore a backup; "+
			"or --force-lead=%d sets the journal aside as it is, leads from record %[3]d, and loses all that was acked after it", cause, damage.Reached, found.Last.Seq, folder.Epoch)}
	}
	return loaded{released: found.Stable, damage: damage}, n.newEngine()
}

// lookAtDistrusted finds how far the journal goes, without loading the state that it gives.
func (n *Node) lookAtDistrusted() (loaded, error) {
	found := loaded{damage: &replica.Damage{Cause: n.config.distrust}}
	view, err := journal.Look(n.world.Reader, JournalDir(n.config.Dir))
	if _, damaged := errors.AsType[*journal.Damage](err); damaged {
		return found, nil
	} else if err != nil {
		return loaded{}, err
	}
	defer view.Close()
	found.released = view.Stable
	found.damage.Reached = view.Last
	return found, nil
}
