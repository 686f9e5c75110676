package participant

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Partitions travel as a stream of items, which steps cut anywhere. Each is
// its length in 4 bytes, big-endian, and then its kind and MessagePack values.
const (
	itemWatermarks      = iota + 1 // source, instance, watermarks
	itemEndOfWatermarks            // there are no more
	itemTimer                      // key, schedule
	itemReply                      // key, reply
	itemRoot                       // the shared fields; it empties the collections that are not partitioned
	itemRow                        // as package store exports it
	itemWaiter                     // ticket, waiter
	itemEffect                     // id, effect
	itemModel                      // that of the exporter, which comes first

	itemHeaderBytes = 4
	scanSlots       = 64
)

// export is the task of sending partitions to another shard. The state stands still meanwhile, but for remembered replies.
type export struct {
	engine  *engine.Engine
	overdue func() bool
	moving  shard.Set
	strays  shard.Set // other shards' partitions, whose timers go too
	limit   int       // on the bytes of one answer
	pending []byte
	yield   func(struct{}) bool
	resume  func() (struct{}, bool)
	end     func()
	ended   bool
}

func newExport(e *engine.Engine, overdue func() bool, moving shard.Set, target shard.Place, limit int) *export {
	x := &export{engine: e, overdue: overdue, moving: moving, limit: min(max(limit, 1), move.MaxDataBytes)}
	if target.Index >= target.Count {
		x.strays = strays(e.Shard.Place().Partitions(), moving)
	}
	x.resume, x.end = iter.Pull(func(yield func(struct{}) bool) {
		x.yield = yield
		x.pack(itemModel, wire.AppendString(nil, e.Schema()))
		_ = x.watermarks() && x.timers() && x.replies() && x.waiters() && x.effects() && x.state()
	})
	return x
}

// strays returns the partitions of other shards, if moving has the lowest that is owned. A handler may have
// set timers under their keys, and a shard that is removed must hand each of those on, to one shard only.
func strays(owned, moving shard.Set) (others shard.Set) {
	lowest := shard.Partition(shard.Partitions)
	for p := range shard.Partition(shard.Partitions) {
		if owned.Has(p) {
			lowest = min(lowest, p)
		} else {
			others.Add(p)
		}
	}
	if !moving.Has(lowest) {
		return shard.Set{}
	}
	return others
}

func (x *export) stop() { x.end() }

func (x *export) advance([]byte) (move.Answer, error) {
	for turns := 0; !x.ended && len(x.pending) < x.limit && (turns%scanSlots != scanSlots-1 || !x.overdue()); turns++ {
		_, more := x.resume()
		x.ended = !more
	}
	data := slices.Clone(x.pending[:min(len(x.pending), x.limit)])
	x.pending = append(x.pending[:0], x.pending[len(data):]...)
	return move.Answer{Data: data, Done: x.ended && len(x.pending) == 0}, nil
}

func (x *export) pack(kind byte, content []byte) {
	x.pending = append(append(binary.BigEndian.AppendUint32(x.pending, uint32(1+len(content))), kind), content...)
}

func (x *export) pause() bool { return x.yield(struct{}{}) }

func (x *export) watermarks() bool {
	sources := &x.engine.Sources
	for _, name := range sources.Names() {
		b := wire.AppendUint(wire.AppendString(nil, name), sources.Instance(name))
		x.pack(itemWatermarks, sources.Of(name, x.moving).AppendTo(b))
		if !x.pause() {
			return false
		}
	}
	x.pack(itemEndOfWatermarks, nil)
	return true
}

// scanAll visits every row of a table, and pauses after each few slots. It reports false as soon as pause does.
// It takes a new handle after each pause, since a commit may come in that.
func scanAll[V any](table func() store.Handle[string, V], pause func() bool, visit func(key string, row V)) bool {
	for at := table().Scan(0, scanSlots, visit); pause(); at = table().Scan(at, scanSlots, visit) {
		if at == 0 {
			return true
		}
	}
	return false
}

func timerPartition(e *engine.Engine, key string) shard.Partition {
	payload, messageType := builtin.OpenTimerKey([]byte(key))
	return e.Shard.Routing.Partition(messageType, payload)
}

func (x *export) timers() bool {
	wanted := x.moving.Or(x.strays)
	return scanAll(x.engine.State().Builtin.Timers.All, x.pause, func(key string, s builtin.Schedule) {
		if wanted.Has(timerPartition(x.engine, key)) {
			x.pack(itemTimer, s.AppendTo(wire.AppendBytes(nil, []byte(key))))
		}
	})
}

func (x *export) replies() bool {
	return scanAll(x.engine.State().Builtin.Replies.All, x.pause, func(key string, reply builtin.Reply) {
		if x.moving.Has(reply.Partition) {
			x.pack(itemReply, reply.AppendTo(wire.AppendBytes(nil, []byte(key))))
		}
	})
}

func (x *export) waiters() bool {
	return scanAll(x.engine.State().Builtin.Waiters.All, x.pause, func(ticket string, waiter builtin.Waiter) {
		if x.moving.Has(waiter.Partition) {
			x.pack(itemWaiter, waiter.AppendTo(wire.AppendString(nil, ticket)))
		}
	})
}

// effects does not wait for an attempt that is under way. The new owner makes another, and the old owner drops the result.
func (x *export) effects() bool {
	return scanAll(x.engine.Effects.Table.All, x.pause, func(id string, effect builtin.Effect) {
		if effect.Due == builtin.Running {
			effect.Due = effect.StartedAt
		}
		if x.moving.Has(effect.Partition) {
			x.pack(itemEffect, effect.AppendTo(wire.AppendString(nil, id)))
		}
	})
}

// keysIn returns a test of whether a key of a partitioned field is in some partitions.
func keysIn(partitions *shard.Set, f *engine.PartitionedField) func(key []byte) bool {
	return func(key []byte) bool { return partitions.Has(f.PartitionOf(key)) }
}

func (x *export) state() bool {
	e := x.engine
	if e.Model().Root != "" && x.moving.Has(shard.Broadcast) {
		shared := e.Shard.RootFields(model.Shared)
		x.pack(itemRoot, e.Shard.Root().AppendFields(nil, func(id uint16) bool {
			return slices.ContainsFunc(shared, func(f model.Field) bool { return f.ID == id })
		}))
		for _, f := range shared {
			if f.Type.IsCollection() && !x.rows(f.ID, func([]byte) bool { return true }) {
				return false
			}
		}
	}
	for _, f := range e.Shard.Partitioned {
		if !x.rows(f.ID, keysIn(&x.moving, f)) {
			return false
		}
	}
	return true
}

func (x *export) rows(field uint16, wanted func(key []byte) bool) bool {
	for row := range x.engine.Shard.Root().Export(field, wanted) {
		if row != nil {
			x.pack(itemRow, row)
		}
		if !x.pause() {
			return false
		}
	}
	return true
}
