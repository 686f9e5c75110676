package oracle

import (
	"reflect"
	"slices"

	"github.com/tandem-platform/tandem/model"
)

func (d *driver) changeEntity(handle reflect.Value, plain *entity, declared *model.Struct) {
	f := pick(d.Rand, declared.Fields...)
	switch {
	case f.Name == declared.Key:
		return
	case handle.MethodByName("Append"+goName(f)).IsValid() && d.IntN(5) > 0:
		d.appendTo(handle, plain, f)
		return
	case !f.Type.IsCollection():
		d.set(handle, plain, f)
		return
	}
	c := call(handle, goName(f))[0]
	items, held := plain.collections[f.Name], d.schema.Entity(f.Type.Entity())
	switch kind := f.Type.Kind; {
	case kind == model.EntityKind:
		items = d.changeChild(c, items, held)
	case d.IntN(40) == 0:
		call(c, "Clear")
		items = nil
	case kind == model.ListKind:
		items = d.changeList(c, items, held)
	case kind == model.QueueKind:
		items = d.changeQueue(c, items, held)
	default:
		items = d.changeKeyed(c, items, held, kind)
	}
	plain.collections[f.Name] = items
}

func (d *driver) set(handle reflect.Value, plain *entity, f model.Field) {
	plain.fields[f.Name] = d.argument(handle, "Set"+goName(f), 0)
	call(handle, "Set"+goName(f), plain.fields[f.Name])
}

func (d *driver) appendTo(handle reflect.Value, plain *entity, f model.Field) {
	more := d.argument(handle, "Append"+goName(f), 0)
	call(handle, "Append"+goName(f), more)
	whole := more.Bytes()
	if had, found := plain.fields[f.Name]; found {
		whole = slices.Concat(had.Bytes(), whole)
	}
	plain.fields[f.Name] = reflect.ValueOf(whole)
	expect("Len", int(call(handle, goName(f)+"Len")[0].Int()), len(whole))
}

// added returns the twin of a new entity. Were its indexed fields left zero, most would be refused.
func (d *driver) added(handle reflect.Value, declared *model.Struct) *entity {
	plain := newEntity()
	for _, f := range declared.Fields {
		if f.Index != model.NoIndex {
			d.set(handle, plain, f)
		}
	}
	return plain
}

func (d *driver) changeChild(c reflect.Value, items []item, held *model.Struct) []item {
	if d.IntN(4) == 0 {
		expect("Delete", call(c, "Delete")[0].Bool(), len(items) > 0)
		return nil
	}
	got := call(c, "GetOrAdd")
	expect("GetOrAdd", got[1].Bool(), len(items) == 0)
	if len(items) == 0 {
		items = []item{{entity: newEntity()}}
	}
	d.changeEntity(got[0], items[0].entity, held)
	return items
}

func (d *driver) changeList(c reflect.Value, items []item, held *model.Struct) []item {
	i := d.IntN(len(items) + 1)
	at := reflect.ValueOf(i)
	switch insert := i == len(items) || d.IntN(3) == 0; {
	case insert && held != nil:
		return slices.Insert(items, i, item{entity: d.added(call(c, "Insert", at)[0], held)})
	case insert:
		items = slices.Insert(items, i, item{value: d.argument(c, "Insert", 1)})
		call(c, "Insert", at, items[i].value)
	case d.IntN(2) == 0:
		call(c, "Delete", at)
		return slices.Delete(items, i, i+1)
	case held != nil:
		d.changeEntity(call(c, "At", at)[0], items[i].entity, held)
	default:
		items[i].value = d.argument(c, "Set", 1)
		call(c, "Set", at, items[i].value)
	}
	return items
}

func (d *driver) changeQueue(c reflect.Value, items []item, held *model.Struct) []item {
	switch push := d.IntN(2) == 0; {
	case push && held != nil:
		return append(items, item{entity: d.added(call(c, "Push")[0], held)})
	case push:
		value := d.argument(c, "Push", 0)
		call(c, "Push", value)
		return append(items, item{value: value})
	case held == nil:
		got := call(c, "Pop")
		expect("Pop", got[1].Bool(), len(items) > 0)
		if len(items) > 0 {
			expect("Pop", show(got[0]), show(items[0].value))
		}
	case len(items) > 0 && d.IntN(2) == 0:
		d.changeEntity(call(c, "Front")[0], items[0].entity, held)
		return items
	default:
		expect("DeleteFront", call(c, "DeleteFront")[0].Bool(), len(items) > 0)
	}
	return items[min(1, len(items)):]
}

func (d *driver) changeKeyed(c reflect.Value, items []item, held *model.Struct, kind model.Kind) []item {
	key := d.argument(c, "Delete", 0)
	i, found := search(items, key)
	if d.IntN(5) == 0 {
		expect("Delete", call(c, "Delete", key)[0].Bool(), found)
		if found {
			return slices.Delete(items, i, i+1)
		}
		return items
	}
	if !found {
		items = slices.Insert(items, i, item{key: key})
	}
	switch {
	case kind == model.SetKind:
		expect("Add", call(c, "Add", key)[0].Bool(), !found)
	case held == nil:
		items[i].value = d.argument(c, "Put", 1)
		call(c, "Put", key, items[i].value)
	default:
		got := call(c, "GetOrAdd", key)
		expect("GetOrAdd", got[1].Bool(), !found)
		if !found {
			items[i].entity = d.added(got[0], held)
			items[i].entity.fields[held.Key] = key
		}
		d.changeEntity(got[0], items[i].entity, held)
	}
	return items
}
