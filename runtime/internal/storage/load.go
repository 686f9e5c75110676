package storage

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// Recovery says how to treat the data, after the process's last node has failed.
type Recovery struct {
	Distrust error // why the data must be replaced by the peer's, if it must
	Salvage  bool  // the journal is to be cut at its damage
}

// Loaded is what the replica must know of the data that a node starts with.
type Loaded struct {
	Folder   replica.Folder
	Released uint64          // the last record that the journal shows to have been stable
	Damage   *replica.Damage // nil unless the data cannot be used; the engine is then empty
}

// Load replays the journal into the engine. It blocks. Damage is no error, since the peer or force may mend it.
func (s *Storage) Load(folder replica.Folder, recovery Recovery) (loaded Loaded, err error) {
	if err := s.prepare(folder); err != nil {
		return loaded, err
	}
	loaded.Folder = folder
	replay := &replayer{storage: s, salvage: recovery.Salvage}
	if err := replay.readUnsound(); err != nil {
		return loaded, err
	}
	if recovery.Distrust != nil {
		err = s.measureDistrusted(&loaded, recovery.Distrust)
	} else {
		err = s.replay(&loaded, replay)
	}
	s.Spill.UseWorker(s.env.NewWorker("spill"))
	return loaded, err
}

func (s *Storage) replay(loaded *Loaded, replay *replayer) error {
	if replay.salvage { // first, since the cut leaves no other trace
		loaded.Folder.Behind = true
		if err := s.config.WriteFolder(loaded.Folder); err != nil {
			return err
		}
	}
	opened, found, err := journal.Open(s.options, journal.Replay{
		Chunk: s.state.Engine.Restore, Record: replay.apply, Synced: loaded.Folder.Synced, Salvage: replay.salvage,
		BeforeCut: func(found journal.Recovery) error { return s.Asides.keepBeforeCut(loaded.Folder, found) },
	})
	loaded.Released = found.Stable
	if err == nil {
		err = replay.finish()
		if err != nil {
			err = errors.Join(err, opened.Close())
		}
	}
	damage, damaged := errors.AsType[*journal.Damage](err)
	switch {
	case damaged:
		loaded.Damage = describeDamage(damage, found)
		return s.resetState()
	case err != nil:
		return FatalIfIncompatible(err)
	}
	s.state.Engine.StartAt(found.Last)
	s.Journal.attach(opened, found.Last.Seq)
	s.Snapshots.size = found.SnapshotBytes
	s.Snapshots.recordBytes = found.RecordBytes
	return s.report(&loaded.Folder, found)
}

// FatalIfIncompatible makes an *env.Fatal of an error that says that this program cannot read the data.
func FatalIfIncompatible(err error) error {
	if errors.Is(err, engine.ErrIncompatible) || errors.Is(err, journal.ErrVersion) {
		return &env.Fatal{Err: err}
	}
	return err
}

func describeDamage(cause *journal.Damage, found journal.Recovery) *replica.Damage {
	damage := &replica.Damage{Cause: cause, Salvageable: cause.Salvageable, Reached: max(found.Synced, found.Stable, found.Last.Seq)}
	if cause.Salvageable {
		damage.Readable = found.Last
	}
	return damage
}

func (s *Storage) report(folder *replica.Folder, found journal.Recovery) error {
	log := s.env.Log
	if found.SyncedLost > 0 {
		log.Error("records that had been fsynced are lost", "records", found.SyncedLost, "cause", found.Cut)
		folder.Short = true
		folder.Synced = found.Last.Seq
		if err := s.config.WriteFolder(*folder); err != nil {
			return err
		}
	} else if found.Cut != nil {
		log.Warn("cut a torn tail off the journal", "file", found.Cut.File, "offset", found.Cut.Offset)
	}
	log.Info("loaded", "record", found.Last.Seq, "entities", s.state.Engine.Entities())
	if !folder.IsJustRestored(found.Last.Epoch) {
		return nil
	}
	// No snapshot could give a hash to compare with the backup's, because the node makes a record as soon as it leads.
	hash, err := s.state.Engine.Hash()
	if err != nil {
		return fmt.Errorf("hashing the restored state: %w", err)
	}
	s.Snapshots.digest = replica.Digest{Seq: found.Last.Seq, Hash: hash}
	log.Info("the state is from a backup", "record", found.Last.Seq, "hash", strconv.FormatUint(hash, 10))
	return nil
}

// measureDistrusted finds how far the journal goes, without loading the state that it gives.
func (s *Storage) measureDistrusted(loaded *Loaded, why error) error {
	loaded.Damage = &replica.Damage{Cause: why}
	view, err := journal.Look(s.config.Reader, s.options.Dir)
	if _, damaged := errors.AsType[*journal.Damage](err); damaged {
		return nil
	}
	if err != nil {
		return err
	}
	defer view.Close()
	loaded.Released = view.Stable
	loaded.Damage.Reached = view.Last
	return nil
}
