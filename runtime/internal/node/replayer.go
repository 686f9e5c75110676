package node

import (
	"fmt"
	"maps"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
)

// replayer applies the journal of a node that is starting, and writes its retained segments again.
type replayer struct {
	node   *Node
	forced bool

	checked bool
	lost    retained.Table // their files are missing or short
	cause   error          // for the first
}

func (r *replayer) apply(record journal.Record) error {
	r.check()
	if err := r.node.engine.Apply(record); err != nil || r.node.retention.pending.Bytes() < lazyWriteBytes {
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
	r.lost, r.cause = r.node.retention.store.Lost(r.node.engine.TakeRestoredSegments())
}

// flush writes nothing once a file is found wanting, so that it still will be at the next start.
func (r *replayer) flush() error {
	retention := &r.node.retention
	defer retention.pending.Reset(keptBufferBytes)
	if !r.forced {
		retention.pending.Omit(r.lost)
	}
	return retention.store.Write(&retention.pending)
}

func (r *replayer) finish() error {
	r.check()
	if err := r.flush(); err != nil {
		return err
	}
	sound := maps.Clone(r.node.engine.Segments())
	for id := range r.lost {
		delete(sound, id)
	}
	count := len(r.node.engine.Segments()) - len(sound)
	if count == 0 {
		return nil
	} else if r.forced {
		r.node.log.Error("retained segments are lost, and reading them will fail", "count", count, "first", r.cause)
		return nil
	}
	r.node.retention.sound = sound
	cause := fmt.Errorf("%d retained segments are missing or short (%w); put them back, or give --retain-in as before", count, r.cause)
	return &journal.Damage{File: r.node.config.Dir, Cause: cause, Salvageable: true}
}
