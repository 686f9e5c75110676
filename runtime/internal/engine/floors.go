package engine

import (
	"slices"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/transport/shard"
)

// A source numbers its messages across all shards, and they get through them at
// different speeds. So partitions that a reshard brings together may have got to
// different places. The source's mark is then the lowest, from where it sends
// again, and floors say which of those messages have been handled already. They
// are dropped once the mark has passed them all.
type floors []floor

type floor struct {
	mark       Position
	partitions shard.Set
}

func (fs floors) covers(p shard.Partition, at Position) bool {
	for i := range fs {
		if !at.After(fs[i].mark) && fs[i].partitions.Has(p) {
			return true
		}
	}
	return false
}

func (fs floors) highest() (highest Position) {
	for i := range fs {
		if fs[i].mark.After(highest) {
			highest = fs[i].mark
		}
	}
	return highest
}

// spread says how far each of some partitions has got, those at the mark included.
func (fs floors) spread(mark Position, partitions shard.Set) (all floors) {
	for _, f := range fs {
		if f.mark.After(mark) {
			all = all.with(floor{f.mark, f.partitions.And(partitions)})
			partitions = partitions.Without(f.partitions)
		}
	}
	return all.with(floor{mark, partitions})
}

func (fs floors) with(f floor) floors {
	if f.partitions == (shard.Set{}) {
		return fs
	} else if i := slices.IndexFunc(fs, func(other floor) bool { return other.mark == f.mark }); i >= 0 {
		fs[i].partitions = fs[i].partitions.Or(f.partitions)
		return fs
	}
	return append(fs, f)
}

func (fs floors) appendTo(b []byte) []byte {
	for i := range fs {
		b = wire.AppendBytes(fs[i].mark.AppendTo(b), fs[i].partitions[:])
	}
	return b
}

func readFloors(r *wire.Reader) (fs floors) {
	for r.More() {
		f := floor{mark: journal.ReadPosition(r)}
		copy(f.partitions[:], r.Raw())
		fs = append(fs, f)
	}
	return fs
}

func (e *Engine) floorsOf(source string) floors {
	stored := e.binding.State.Builtin.Floors()
	if stored.Len() == 0 {
		return nil
	}
	var r wire.Reader
	encoded, _ := stored.Get(source)
	r.Reset([]byte(encoded))
	return readFloors(&r)
}

func (e *Engine) dropFloors(source string) {
	e.binding.State.Builtin.Floors().Delete(source)
	e.commitBuiltin()
}

// Highest returns how far the foremost partition has got with a source, if that is past its mark.
func (e *Engine) Highest(source string) Position { return e.floorsOf(source).highest() }

// adoptFloors sets how far some arriving partitions have got, and keeps that of those that stay.
func (e *Engine) adoptFloors(from *source, arriving floors, staying shard.Set) {
	all := e.floorsOf(from.name).spread(from.mark, staying)
	for _, f := range arriving {
		all = all.with(f)
	}
	lowest := 0
	for i := range all {
		if all[lowest].mark.After(all[i].mark) {
			lowest = i
		}
	}
	e.sources.advance(from, all[lowest].mark)
	if all = slices.Delete(all, lowest, lowest+1); len(all) == 0 {
		e.binding.State.Builtin.Floors().Delete(from.name)
	} else {
		e.binding.State.Builtin.Floors().Put(from.name, string(all.appendTo(nil)))
	}
}
