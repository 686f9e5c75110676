package storage

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/env"
)

// A node of a pair starts without one segment in so many, and fetches them. If more
// are missing, a disk is probably not mounted, and writing would put files in its way.
const segmentsPerMissing = 8

// replayer applies the journal of a node that is starting, and writes its retained segments again.
type replayer struct {
	storage *Storage
	salvage bool

	unsound     retained.Unsound // as listed, or found wanting and accepted
	listDamaged bool

	checked bool
	lost    retained.Table // their files are missing or short, which keeps the node from starting
	cause   error          // for the first
}

// readUnsound comes first, since even a node that cannot use its journal must not forget which segments to distrust.
func (r *replayer) readUnsound() error {
	listed, err := r.storage.Retained.store.ReadUnsound()
	r.listDamaged = errors.Is(err, retained.ErrUnsoundDamaged)
	if r.listDamaged {
		r.storage.env.Log.Error("every retained segment will be checked", "error", err)
		err = nil
	}
	r.unsound = retained.Unsound{}
	maps.Copy(r.unsound, listed)
	r.requireUnsound()
	return err
}

func (r *replayer) requireUnsound() {
	for _, id := range slices.SortedFunc(maps.Keys(r.unsound), retained.ID.Compare) {
		r.storage.Repairs.require(id, r.unsound[id])
	}
}

func (r *replayer) apply(record journal.Record) error {
	if err := r.check(); err != nil {
		return err
	}
	err := r.storage.state.Engine.Apply(record)
	if err != nil || r.storage.Retained.pending.Bytes() < lazyWriteBytes {
		return err
	}
	return r.flush()
}

// check comes before any write, which could hide that a file is short.
func (r *replayer) check() error {
	if r.checked {
		return nil
	}
	r.checked = true
	store := r.storage.Retained.store
	trusted := r.storage.state.Engine.Segments.TakeRestored()
	count := len(trusted)
	for id := range r.unsound {
		delete(trusted, id)
	}
	r.lost, r.cause = store.Lost(trusted)
	if r.listDamaged {
		r.distrust(trusted)
	}
	few := len(r.lost) < count && len(r.lost) <= max(1, count/segmentsPerMissing)
	mayGoOn := r.salvage || few && r.storage.config.HasPeer
	if len(r.lost) == 0 || !mayGoOn {
		return nil
	}
	r.storage.env.Log.Error("retained segments are missing or short, and cannot be read until they are repaired", "count", len(r.lost), "first", r.cause)
	r.storage.Repairs.found += uint64(len(r.lost))
	r.distrust(r.lost)
	r.lost = nil
	if err := store.WriteUnsound(r.unsound); err != nil {
		return err
	}
	return store.EndRepair()
}

func (r *replayer) distrust(segments retained.Table) {
	for id := range segments {
		r.unsound[id] = retained.Damaged
	}
}

// flush writes nothing to a file that is found wanting, so that it still will be at the next start.
func (r *replayer) flush() error {
	retention := &r.storage.Retained
	defer retention.pending.Reset(env.KeptBufferBytes)
	retention.pending.Omit(r.lost)
	return retention.store.Write(retention.pending)
}

func (r *replayer) finish() error {
	if err := r.check(); err != nil {
		return err
	}
	if err := r.flush(); err != nil {
		return err
	}
	r.requireUnsound()
	if count := r.storage.Repairs.faults.counts[unsound]; count > 0 {
		r.storage.env.Log.Warn("some retained segments are damaged, or yet to be copied from the peer", "count", count)
	}
	live := r.storage.state.Engine.Segments.Live()
	sound := maps.Clone(live)
	for id := range r.lost {
		delete(sound, id)
	}
	count := len(live) - len(sound)
	if count == 0 {
		return nil
	}
	r.storage.Retained.sound = sound
	cause := fmt.Errorf("%d retained segments are missing or short (%w); put them back, or give --retain-in as before", count, r.cause)
	return &journal.Damage{File: r.storage.config.Dir, Cause: cause, Salvageable: true}
}
