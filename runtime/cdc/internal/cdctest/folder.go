// Package cdctest makes nodes' folders for the tests of capture and its sinks.
package cdctest

import (
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// Once captures all that a folder has.
func Once(t testing.TB, dir string, sink cdc.Sink, options cdc.Options) error {
	options.Once = true
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	_, err := cdc.Run(t.Context(), dir, sink, options)
	return err
}

// RandomOrders returns orders that keep opening and closing a few accounts, so that keys and slots are used again.
func RandomOrders(random *rand.Rand, count int) (orders []ledger.Order) {
	actions := []ledger.Action{ledger.ActionDeposit, ledger.ActionDeposit, ledger.ActionDeposit, ledger.ActionNote, ledger.ActionClose, ledger.ActionRemind}
	for range count {
		orders = append(orders, ledger.Order{Action: actions[random.IntN(len(actions))], Account: random.Int32N(6), Amount: random.Int64N(4), Padding: fmt.Sprint("n", random.IntN(100))})
	}
	return orders
}

// Folder is written an operation at a time, so its model needs no code, and can change.
type Folder struct {
	Dir  string
	Last journal.Position

	t       testing.TB
	journal *journal.Journal
	schema  *model.Schema
	ops     []byte
}

// NewFolder returns a folder with no records.
func NewFolder(t testing.TB, cluster string) *Folder {
	f := &Folder{Dir: t.TempDir(), t: t}
	options := journal.Options{FS: vfs.OS{}, Dir: datadir.Journal(f.Dir), Alone: true}
	testkit.Must(t, journal.Create(options))
	testkit.Must(t, datadir.WriteFolder(vfs.OS{}, f.Dir, replica.Folder{ID: "folder", Cluster: cluster, Epoch: 1}))
	var err error
	f.journal, _, err = journal.Open(options, journal.Replay{})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, f.journal.Close()) })
	return f
}

// Lead starts an epoch, under a model.
func (f *Folder) Lead(epoch uint64, yaml string) *Folder {
	schema, err := model.Parse("model.yaml", []byte(yaml))
	testkit.Must(f.t, err)
	f.schema, f.Last.Epoch = schema, epoch
	f.ops = wire.AppendString(op.Begin(f.ops, op.Model), schema.Encode())
	return f
}

// Commit makes one stable record of the operations since the last. Record N is made N minutes into 2020.
func (f *Folder) Commit() *Folder {
	f.Last.Seq++
	made := time.Date(2020, 1, 1, 0, int(f.Last.Seq), 0, 0, time.UTC)
	testkit.Must(f.t, f.journal.Append(journal.SealRecord(append(journal.BeginRecord(nil), f.ops...), journal.Record{Position: f.Last, UnixNanos: made.UnixNano()})))
	_, err := f.journal.Sync()
	testkit.Must(f.t, err)
	f.ops = nil
	return f
}

// Row is an entity, by its type's name and its slot.
type Row struct {
	Entity string
	Slot   uint64
}

// Fields are values by name: JSON in a string, or MessagePack in a []byte. An item
// has "key" and "value", and the position in a list is "_position".
type Fields map[string]any

// Insert adds a row to one of an entity's fields.
func (f *Folder) Insert(owner Row, field string, slot uint64, fields Fields) *Folder {
	owners := f.schema.Entity(owner.Entity)
	held := owners.Fields[slices.IndexFunc(owners.Fields, func(f model.Field) bool { return f.Name == field })]
	id, entity := store.ItemsID(int64(owners.ID), held.ID), f.schema.Entity(held.Type.Entity())
	if entity != nil {
		id = int64(entity.ID)
	} else {
		entity = itemOf(held.Type)
	}
	b := wire.AppendUint(wire.AppendInt(op.Begin(f.ops, op.Insert), id), slot)
	b = wire.AppendUint(wire.AppendUint(wire.AppendUint(b, uint64(owners.ID)), uint64(held.ID)), owner.Slot)
	if entity.Key == "" {
		b = wire.AppendNil(b)
	} else {
		b = append(b, f.pack(entity.KeyField().Type, fields[entity.Key])...)
	}
	f.ops = f.appendFields(b, entity, fields)
	return f
}

func itemOf(collection model.Type) *model.Struct {
	item := new(model.Struct)
	if collection.Key != nil {
		item.Key, item.Fields = "key", []model.Field{{Decl: model.Decl{Name: "key"}, Type: *collection.Key}}
	}
	if collection.Elem != nil {
		item.Fields = append(item.Fields, model.Field{Decl: model.Decl{Name: "value"}, ID: store.ValueField, Type: *collection.Elem})
	}
	return item
}

// Update sets some of an entity's fields.
func (f *Folder) Update(row Row, fields Fields) *Folder {
	entity := f.schema.Entity(row.Entity)
	f.ops = f.appendFields(wire.AppendUint(wire.AppendInt(op.Begin(f.ops, op.Update), int64(entity.ID)), row.Slot), entity, fields)
	return f
}

func (f *Folder) appendFields(b []byte, entity *model.Struct, fields Fields) []byte {
	declared := append(slices.Clip(entity.Fields), model.Field{Decl: model.Decl{Name: "_position"}, ID: store.PositionField, Type: model.Type{Kind: model.Int64}})
	b, to := wire.BeginFields(b)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if field := declared[slices.IndexFunc(declared, func(f model.Field) bool { return f.Name == name })]; name != entity.Key {
			b = append(to.Add(b, field.ID), f.pack(field.Type, fields[name])...)
		}
	}
	return b
}

func (f *Folder) pack(t model.Type, value any) []byte {
	if packed, ok := value.([]byte); ok {
		return packed
	}
	packed, err := jsonform.New(f.schema).FromJSON(t, []byte(value.(string)))
	testkit.Must(f.t, err)
	return packed
}
