package engine

import (
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/restored"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

var errPaused = errors.New("the app is being resharded; try again shortly")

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

// place is the stored standing, and what follows from it. Only a primary has it.
type place struct {
	move.Standing
	owned shard.Set
}

// Standing returns the pair's place among its app's shards.
func (e *Engine) Standing() move.Standing {
	standing, _ := e.binding.State.Builtin.Standing()
	return standing
}

// Serving reports whether a primary may run handlers.
func (e *Engine) Serving() bool { return e.place.Phase == move.Serving && e.place.Owns() }

// Place returns that of a primary.
func (e *Engine) Place() shard.Place { return e.place.Place }

// Routing returns the routing of timers and commands.
func (e *Engine) Routing() *shard.Routing { return &e.routing }

func (e *Engine) loadPlace() {
	e.place.Standing = e.Standing()
	e.place.owned = e.place.Place.Partitions()
	e.place.owned.Add(shard.Keyless) // a client may choose any shard for those
}

func (e *Engine) setStanding(s move.Standing) {
	e.binding.State.Builtin.SetStanding(s)
	e.commitBuiltin()
	e.loadPlace()
}

// takePlace founds a shard, or checks that the flags fit the one that was founded.
func (e *Engine) takePlace() error {
	builtin := e.binding.State.Builtin
	wanted := e.config.Founding
	stored, given := builtin.Standing()
	founds := !given && !builtin.Started()
	switch {
	case founds && wanted.Index < len(wanted.Layout):
		e.setStanding(move.Standing{Place: shard.Place{Index: wanted.Index, Count: len(wanted.Layout)}, Layout: wanted.Layout.String()})
	case founds && wanted.Index > 0:
		builtin.SetStarted() // it will get what shard 0's hooks have made
		e.setStanding(move.Standing{Place: shard.Place{Index: wanted.Index}})
	case wanted.Index != stored.Place.Index:
		return fmt.Errorf("this data is that of shard %d, not of --shard %d", stored.Place.Index, wanted.Index)
	}
	err := e.adoptRestore()
	if err != nil {
		return err
	}
	return e.checkLayout()
}

// checkLayout speaks up if --shards is not the stored layout, which is the one that counts.
func (e *Engine) checkLayout() error {
	given := e.config.Founding.Layout
	stored := e.place.Standing
	switch {
	case len(given) == 0, !stored.Owns(), given.String() == stored.Layout, given.String() == stored.Next:
	case stored.Place.Generation == 0 && len(given) != stored.Place.Count:
		return fmt.Errorf(`this data is that of %v, and --shards names %d; leave that out, and use "tandem reshard"`, stored.Place, len(given))
	default:
		e.config.Log.Warn(`--shards has no effect, because the app already has a layout; "tandem reshard" changes that`, "layout", stored.Layout)
	}
	return nil
}

// Broadcasts returns a sum that is the same on shards that have handled the same broadcasts.
func (e *Engine) Broadcasts() uint64 { return e.binding.State.Builtin.Broadcasts() }

// admit returns why a message cannot be handled here and now, if it cannot.
func (e *Engine) admit(routing *shard.Routing, m transport.Message) error {
	if !e.Serving() {
		return errPaused
	} else if e.place.Place.Count == 1 {
		return nil
	}
	return e.checkOwner(routing.Partition(m.Type, m.Payload))
}

func (e *Engine) checkOwner(p shard.Partition) error {
	if e.place.owned.Has(p) {
		return nil
	}
	return fmt.Errorf("its key belongs to shard %d, and this is %v", shard.OwnersAmong(e.place.Place.Count)[p], e.place.Place)
}

// countBroadcast lets a reshard see that no broadcast has reached only some of the shards.
func (e *Engine) countBroadcast(channel *Channel, m transport.Message) {
	if builtin := e.binding.State.Builtin; e.place.Place.Count > 1 && !channel.isQuery(m.Type) {
		builtin.SetBroadcasts(builtin.Broadcasts() + xxhash.Sum64(m.Payload) + uint64(m.Type))
		e.commitBuiltin()
	}
}
