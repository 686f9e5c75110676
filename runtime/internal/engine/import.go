package engine

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport/shard"
)

var errParcel = errors.New("a parcel is of no known kind, or has no place here")

// importing is a task. Each parcel replaces what it finds, so the whole can be done again.
type importing struct {
	engine          *Engine
	moving, staying shard.Set
	partial         []byte
	marked          map[string]bool
	rows            *store.Importer // nil if the model has no state
}

func (e *Engine) newImport(moving shard.Set, target shard.Place) *importing {
	owned := target.Partitions()
	owned.Add(shard.Keyless)
	i := &importing{engine: e, moving: moving, staying: owned.Without(moving), marked: map[string]bool{}}
	if e.schema.Root != "" {
		i.rows = e.root().Importer()
	}
	return i
}

func (i *importing) stop() {}

func (i *importing) advance(data []byte) (move.Answer, error) {
	i.partial = append(i.partial, data...)
	rest := i.partial
	for len(rest) > parcelHeaderBytes {
		size := int64(binary.BigEndian.Uint32(rest))
		if size == 0 || size > txn.MaxBytes {
			return move.Answer{}, fmt.Errorf("a parcel has %d bytes", size)
		} else if size > int64(len(rest)-parcelHeaderBytes) {
			break
		}
		var r wire.Reader
		r.Reset(rest[parcelHeaderBytes+1:][:size-1])
		r.Trust()
		i.unpack(rest[parcelHeaderBytes], &r)
		if err := i.engine.commitMoved(r.Finish()); err != nil {
			return move.Answer{}, err
		}
		rest = rest[parcelHeaderBytes+size:]
	}
	if len(rest) < len(i.partial) {
		i.partial = append(i.partial[:0], rest...)
	}
	return move.Answer{}, nil
}

func (i *importing) unpack(kind byte, r *wire.Reader) {
	e, tables := i.engine, i.engine.binding.State.Builtin
	switch {
	case kind == parcelMark:
		i.mark(r.Text(), r.Uint(64), r)
	case kind == parcelAllMarks:
		// The old owner has had nothing from a source that it does not know.
		for _, from := range e.sources.all {
			if !i.marked[from.name] {
				e.adoptFloors(from, floors{{partitions: i.moving}}, i.staying)
			}
		}
	case kind == parcelTimer:
		tables.Timers.Set(r.Raw(), builtin.ReadSchedule(r))
	case kind == parcelReply:
		// A caller reuses its keys, on whichever shard, and only its last use of one can be under way.
		key, reply := r.Text(), builtin.ReadReply(r)
		if known, found := tables.Replies.Get(key, e.now.UnixNano()); !found || reply.Serial > known.Serial {
			tables.Replies.Put(key, reply)
		}
	case kind == parcelRoot && i.rows != nil:
		for _, f := range slices.Concat(e.rootFields(model.Shared), e.rootFields(model.Local)) {
			e.root().Clear(f.ID)
		}
		e.root().SetFields(r)
		i.rows = e.root().Importer()
	case kind == parcelRow && i.rows != nil:
		i.rows.Add(r)
	default:
		r.Fail(errParcel)
	}
}

func (i *importing) mark(name string, instance uint64, r *wire.Reader) {
	arriving := readFloors(r)
	if r.Err() != nil || len(arriving) == 0 || arriving[0].partitions == (shard.Set{}) {
		r.Fail(errParcel)
		return
	}
	from := i.engine.sources.get(name)
	if i.marked[name] = true; i.moving.Has(shard.Broadcast) || from.instance == 0 {
		from.instance = instance
	}
	i.engine.adoptFloors(from, arriving, i.staying)
}

// commitMoved ends one of a reshard's transactions: for good, unless it has failed.
func (e *Engine) commitMoved(failure error) error {
	state, start := &e.binding.State.Store, len(e.record)
	if failure == nil {
		e.record, failure = state.AppendChanges(e.record, start+txn.MaxBytes)
	}
	if failure != nil {
		e.record = e.record[:start]
		state.RollBack()
		return failure
	}
	state.Commit()
	return nil
}
