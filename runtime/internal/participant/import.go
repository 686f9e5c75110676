package participant

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport/shard"
)

var (
	errItem       = errors.New("an item is of no known kind, or has no place here")
	errOtherModel = errors.New("the partitions come from a shard with another model; finish the upgrade, and run the reshard again")
)

// importing is the task of taking partitions from another shard. Each item replaces what it finds, so the whole can be done again.
type importing struct {
	engine          *engine.Engine
	moving, staying shard.Set
	partial         []byte
	seen            map[string]bool // sources
	rows            *store.Importer // nil if the model has no state
}

func newImport(e *engine.Engine, moving shard.Set, target shard.Place) *importing {
	owned := target.Partitions()
	owned.Add(shard.Keyless)
	i := &importing{engine: e, moving: moving, staying: owned.Without(moving), seen: map[string]bool{}}
	if e.Model().Root != "" {
		i.rows = e.Shard.Root().Importer()
	}
	return i
}

func (i *importing) stop() {}

func (i *importing) advance(data []byte) (move.Answer, error) {
	i.partial = append(i.partial, data...)
	rest := i.partial
	for len(rest) > itemHeaderBytes {
		size := int64(binary.BigEndian.Uint32(rest))
		if size == 0 || size > txn.MaxBytes {
			return move.Answer{}, fmt.Errorf("an item has %d bytes", size)
		}
		if size > int64(len(rest)-itemHeaderBytes) {
			break
		}
		r := wire.NewReader(rest[itemHeaderBytes+1:][:size-1])
		r.Trust()
		i.unpack(rest[itemHeaderBytes], r)
		if err := i.engine.Draft.Commit(r.Finish()); err != nil {
			return move.Answer{}, err
		}
		rest = rest[itemHeaderBytes+size:]
	}
	if len(rest) < len(i.partial) {
		i.partial = append(i.partial[:0], rest...)
	}
	return move.Answer{}, nil
}

func (i *importing) unpack(kind byte, r *wire.Reader) {
	e := i.engine
	tables := e.State().Builtin
	switch {
	case kind == itemModel:
		// Since the coordinator compared the models, a node with another program may have taken over.
		if r.Text() != e.Schema() {
			r.Fail(errOtherModel)
		}
	case kind == itemWatermarks:
		i.adoptWatermarks(r)
	case kind == itemEndOfWatermarks:
		// The old owner has had nothing from a source that it does not know.
		for _, name := range e.Sources.Names() {
			if !i.seen[name] {
				e.Sources.Adopt(name, engine.Watermarks{{Partitions: i.moving}}, i.staying)
			}
		}
	case kind == itemTimer:
		tables.Timers.Set(r.Raw(), builtin.ReadSchedule(r))
	case kind == itemReply:
		// A caller reuses its keys, on whichever shard, and only its last use of one can be under way.
		key := r.Text()
		reply := builtin.ReadReply(r)
		known, found := tables.Replies.Get(key, e.Now().UnixNano())
		if !found || reply.Serial > known.Serial || reply.Serial == known.Serial && supersedes(reply, known) {
			tables.Replies.Put(key, reply)
		}
	case kind == itemWaiter:
		tables.Waiters.All().Put(r.Text(), builtin.ReadWaiter(r))
	case kind == itemEffect:
		tables.Effects.All().Put(r.Text(), builtin.ReadEffect(r))
	case kind == itemRoot && i.rows != nil:
		for _, f := range slices.Concat(e.Shard.RootFields(model.Shared), e.Shard.RootFields(model.Local)) {
			e.Shard.Root().Clear(f.ID)
		}
		e.Shard.Root().SetFields(r)
		i.rows = e.Shard.Root().Importer()
	case kind == itemRow && i.rows != nil:
		i.rows.Add(r)
	default:
		r.Fail(errItem)
	}
}

// supersedes reports whether a reply replaces the copy that this shard kept when the call, then deferred, moved away.
func supersedes(arriving, known builtin.Reply) bool {
	return known.Outcome == frame.Deferred && arriving.Partition == known.Partition && arriving.Partition < shard.Partitions
}

func (i *importing) adoptWatermarks(r *wire.Reader) {
	name := r.Text()
	instance := r.Uint(64)
	arriving := engine.ReadWatermarks(r)
	if r.Err() != nil || len(arriving) == 0 || arriving[0].Partitions == (shard.Set{}) {
		r.Fail(errItem)
		return
	}
	sources := &i.engine.Sources
	i.seen[name] = true
	if i.moving.Has(shard.Broadcast) || sources.Instance(name) == 0 {
		sources.SetInstance(name, instance)
	}
	sources.Adopt(name, arriving, i.staying)
}
