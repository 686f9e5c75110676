package engine

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Partitions travel as a stream of parcels, which steps cut anywhere. Each is
// its length in 4 bytes, big-endian, and then its kind and MessagePack values.
const (
	parcelMark     = iota + 1 // source, instance, floors
	parcelAllMarks            // there are no more
	parcelTimer               // key, schedule
	parcelReply               // key, reply
	parcelRoot                // the shared fields; it empties the collections that are not partitioned
	parcelRow                 // as package store exports it

	parcelHeaderBytes = 4
	scanSlots         = 64
)

// export is a task. The state stands still meanwhile, but for remembered replies.
type export struct {
	engine  *Engine
	moving  shard.Set
	strays  shard.Set // other shards' partitions, whose timers go too
	limit   int       // on the bytes of one answer
	pending []byte
	yield   func(struct{}) bool
	resume  func() (struct{}, bool)
	end     func()
	ended   bool
}

func (e *Engine) newExport(moving shard.Set, target shard.Place, limit int) *export {
	x := &export{engine: e, moving: moving, limit: min(max(limit, 1), move.MaxDataBytes)}
	if target.Index >= target.Count {
		x.strays = e.strays(moving)
	}
	x.resume, x.end = iter.Pull(func(yield func(struct{}) bool) {
		x.yield = yield
		_ = x.marks() && x.timers() && x.replies() && x.state()
	})
	return x
}

// strays returns the partitions of other shards, if moving has this shard's lowest. A handler may have
// set timers under their keys, and a shard that is removed must hand each of those on, to one shard only.
func (e *Engine) strays(moving shard.Set) (others shard.Set) {
	owned := e.place.Place.Partitions()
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
	for turns := 0; !x.ended && len(x.pending) < x.limit && (turns%scanSlots != scanSlots-1 || !x.engine.config.Overdue()); turns++ {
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

func (x *export) marks() bool {
	for _, from := range slices.Clone(x.engine.sources.all) {
		b := wire.AppendUint(wire.AppendString(nil, from.name), from.instance)
		if x.pack(parcelMark, x.engine.floorsOf(from.name).spread(from.mark, x.moving).appendTo(b)); !x.pause() {
			return false
		}
	}
	x.pack(parcelAllMarks, nil)
	return true
}

// scanAll calls scan from slot 0 to the end, and between in between.
func scanAll(scan func(from uint64) (next uint64), between func() bool) bool {
	for at := scan(0); between(); at = scan(at) {
		if at == 0 {
			return true
		}
	}
	return false
}

func (e *Engine) timerPartition(key string) shard.Partition {
	payload, messageType := builtin.OpenTimerKey([]byte(key))
	return e.routing.Partition(messageType, payload)
}

func (x *export) timers() bool {
	wanted := x.moving.Or(x.strays)
	return scanAll(func(from uint64) uint64 {
		return x.engine.binding.State.Builtin.Timers.Scan(from, scanSlots, func(key string, s builtin.Schedule) {
			if wanted.Has(x.engine.timerPartition(key)) {
				x.pack(parcelTimer, s.AppendTo(wire.AppendBytes(nil, []byte(key))))
			}
		})
	}, x.pause)
}

func (x *export) replies() bool {
	return scanAll(func(from uint64) uint64 {
		return x.engine.binding.State.Builtin.Replies.Scan(from, scanSlots, func(key string, reply builtin.Reply) {
			if x.moving.Has(reply.Partition) {
				x.pack(parcelReply, reply.AppendTo(wire.AppendBytes(nil, []byte(key))))
			}
		})
	}, x.pause)
}

func (e *Engine) root() store.Root {
	return e.binding.State.Store.RootOf(int64(e.schema.Entity(e.schema.Root).ID))
}

// keysIn returns a test of whether a partitioned field's key is in a set.
func (e *Engine) keysIn(partitions *shard.Set, f model.Field) func(key []byte) bool {
	kind := e.schema.KeyType(f.Type).Kind
	return func(key []byte) bool { return partitions.Has(shard.OfEncoded(kind, key)) }
}

func (x *export) state() bool {
	e := x.engine
	if shared := e.rootFields(model.Shared); e.schema.Root != "" && x.moving.Has(shard.Broadcast) {
		x.pack(parcelRoot, e.root().AppendFields(nil, func(id uint16) bool {
			return slices.ContainsFunc(shared, func(f model.Field) bool { return f.ID == id })
		}))
		for _, f := range shared {
			if f.Type.IsCollection() && !x.rows(f, func([]byte) bool { return true }) {
				return false
			}
		}
	}
	for _, f := range e.rootFields(model.Partitioned) {
		if !x.rows(f, e.keysIn(&x.moving, f)) {
			return false
		}
	}
	return true
}

func (x *export) rows(f model.Field, wanted func(key []byte) bool) bool {
	for row := range x.engine.root().Export(f.ID, wanted) {
		if row != nil {
			x.pack(parcelRow, row)
		}
		if !x.pause() {
			return false
		}
	}
	return true
}
