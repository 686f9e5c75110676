package storage

import (
	"fmt"
	"maps"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/env"
)

// replayer applies the journal of a node that is starting, and writes its retained segments again.
type replayer struct {
	storage *Storage
	salvage bool

	checked bool
	lost    retained.Table // their files are missing or short
	cause   error          // for the first
}

func (r *replayer) apply(record journal.Record) error {
	r.check()
	err := r.storage.state.Engine.Apply(record)
	if err != nil || r.storage.Retained.pending.Bytes() < lazyWriteBytes {
		return err
	}
	return r.flush()
}

// check comes before any write, which could hide that a file is short.
func (r *replayer) check() {
	if r.checked {
		return
	}
	r.checked = true
	r.lost, r.cause = r.storage.Retained.store.Lost(r.storage.state.Engine.Segments.TakeRestored())
}

// flush writes nothing once a file is found wanting, so that it still will be at the next start.
func (r *replayer) flush() error {
	retention := &r.storage.Retained
	defer retention.pending.Reset(env.KeptBufferBytes)
	if !r.salvage {
		retention.pending.Omit(r.lost)
	}
	return retention.store.Write(retention.pending)
}

func (r *replayer) finish() error {
	r.check()
	if err := r.flush(); err != nil {
		return err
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
	if r.salvage {
		r.storage.env.Log.Error("retained segments are lost, and reading them will fail", "count", count, "first", r.cause)
		return nil
	}
	r.storage.Retained.sound = sound
	cause := fmt.Errorf("%d retained segments are missing or short (%w); put them back, or give --retain-in as before", count, r.cause)
	return &journal.Damage{File: r.storage.config.Dir, Cause: cause, Salvageable: true}
}
