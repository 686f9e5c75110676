package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// ErrIncompatible is wrapped by the error for data that the app's model cannot read.
var ErrIncompatible = errors.New("this program's model cannot read the data")

// DataModel is the model under which the state is written. That is the program's own, until it meets data
// whose model is later. It then carries what that has added, and writes under the later model too.
type DataModel struct {
	Schema *model.Schema
	Stored string // as Schema encodes itself

	engine *Engine
	known  []uint32 // the ids of the program's own messages, in order
}

func (d *DataModel) init(e *Engine) {
	*d = DataModel{Schema: e.schema, Stored: e.binding.State.Schema, engine: e}
	for _, m := range e.schema.Messages {
		d.known = append(d.known, m.ID)
	}
	slices.Sort(d.known)
	e.binding.State.Builtin.Timers.IsKnown = d.Knows
}

// IsLater reports whether the program is older than its data.
func (d *DataModel) IsLater() bool { return d.Schema != d.engine.schema }

// CarriesLater reports whether the state has anything in it that only a later program can handle.
func (e *Engine) CarriesLater() bool { return e.Data.IsLater() || e.Self.parked.unknown > 0 }

// Knows reports whether the program's own model has a message. Work that has any other is left for a later program.
func (d *DataModel) Knows(messageType uint32) bool {
	_, found := slices.BinarySearch(d.known, messageType)
	return found
}

// CanRead returns an error unless the app can take data written under a stored model.
func (e *Engine) CanRead(stored string) error {
	_, err := e.Data.judge(stored)
	return err
}

// judge returns the stored model if it is one to carry, or nil if the data's present model covers it.
func (d *DataModel) judge(stored string) (later *model.Schema, err error) {
	if stored == d.Stored {
		return nil, nil
	}
	theirs, err := model.Decode(stored)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIncompatible, err)
	}
	breaks := d.Schema.Breaks(theirs)
	switch {
	case len(breaks) == 0:
		return nil, nil
	case theirs.Name != d.Schema.Name:
		return nil, fmt.Errorf("%w: %s", ErrIncompatible, breaks[0])
	case len(theirs.Breaks(d.Schema)) > 0:
		return nil, fmt.Errorf("%w: the program that wrote it is the older, or the two have branched, and this one has a breaking change: %s", ErrIncompatible, strings.Join(breaks, "; "))
	}
	if bars := theirs.BarsRollback(d.engine.schema); len(bars) > 0 {
		return nil, fmt.Errorf("%w: this program is the older, and the later one's change cannot be rolled back: %s", ErrIncompatible, strings.Join(bars, "; "))
	}
	return theirs, nil
}

// meet readies the state for operations that were written under a stored model.
func (d *DataModel) meet(stored string) error {
	later, err := d.judge(stored)
	if later == nil {
		return err
	}
	e := d.engine
	e.config.Log.Warn("this program is older than its data, so it will carry what it does not know for the later one")
	d.Schema = later
	d.Stored = stored
	for _, entity := range later.Entities {
		d.carryEntity(entity)
	}
	for _, entity := range later.Entities {
		for _, f := range entity.Fields {
			if f.Type.IsCollection() {
				d.carryCollection(entity, f)
			}
		}
	}
	e.Channels.carry(later, e.config.Outbox)
	return nil
}

func (d *DataModel) carryEntity(entity *model.Struct) {
	rows := &d.engine.binding.State.Store
	own := d.engine.schema.EntityWithID(entity.ID)
	rows.CarryTable(int64(entity.ID), entity.Name, entity.Name == d.Schema.Root, entity.Key != "")
	layout := []store.Carried{d.position(own != nil)}
	for _, f := range entity.Fields {
		if f.Name != entity.Key && !f.Type.IsCollection() && !f.Retired {
			layout = append(layout, d.carried(f.ID, f.Type, ownField(own, f.ID).Type))
		}
	}
	rows.CarryFields(int64(entity.ID), layout)
}

func (d *DataModel) carryCollection(owner *model.Struct, f model.Field) {
	rows := &d.engine.binding.State.Store
	ownerID := int64(owner.ID)
	if held := d.Schema.Entity(f.Type.Entity()); held != nil {
		rows.CarryCollection(ownerID, f.ID, int64(held.ID))
		return
	}
	id := store.ItemsID(ownerID, f.ID)
	rows.CarryTable(id, owner.Name+"."+f.Name, false, f.Type.Key != nil)
	rows.CarryCollection(ownerID, f.ID, id)
	own := ownField(d.engine.schema.EntityWithID(owner.ID), f.ID)
	layout := []store.Carried{d.position(own.Name != "")}
	switch {
	case f.Type.Elem == nil:
	case own.Name == "":
		layout = append(layout, d.carried(store.ValueField, *f.Type.Elem, model.Type{}))
	default:
		layout = append(layout, d.carried(store.ValueField, *f.Type.Elem, *own.Type.Elem))
	}
	rows.CarryFields(id, layout)
}

// ownField returns the zero Field if the program lacks the entity or the field.
func ownField(entity *model.Struct, id uint16) model.Field {
	if entity == nil {
		return model.Field{}
	}
	return entity.FieldWithID(id)
}

func (*DataModel) position(isKnown bool) store.Carried {
	if isKnown {
		return store.Carried{ID: store.PositionField}
	}
	return store.Carried{ID: store.PositionField, Zero: jsonform.Zero(model.Int64)}
}

// carried is given the zero Type as own if the program lacks the field.
func (d *DataModel) carried(id uint16, later, own model.Type) store.Carried {
	if own.Kind != "" && !d.Schema.HasGrown(later, d.engine.schema, own) {
		return store.Carried{ID: id}
	}
	return store.Carried{ID: id, Zero: jsonform.Zero(later.Kind)}
}
