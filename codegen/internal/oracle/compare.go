package oracle

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tandem-platform/tandem/model"
)

// compareEntity returns how many items it has looked at.
func (d *driver) compareEntity(handle reflect.Value, plain *entity, declared *model.Struct) (count int) {
	for _, f := range declared.Fields {
		got, what := call(handle, goName(f))[0], declared.Name+"."+f.Name
		if !f.Type.IsCollection() {
			want, isSet := plain.fields[f.Name]
			if !isSet {
				want = reflect.Zero(got.Type())
			}
			expect(what, show(got), show(want))
			continue
		}
		items, held := plain.collections[f.Name], d.schema.Entity(f.Type.Entity())
		values := contents(got, f.Type.Kind, items)
		expect("the length of "+what, len(values), len(items))
		for i, it := range items {
			count++
			if held != nil {
				count += d.compareEntity(values[i], it.entity, held)
			} else if it.value.IsValid() {
				expect(what, show(values[i]), show(it.value))
			}
		}
		if f.Type.Kind == model.OrderedMapKind {
			d.compareScans(got, items, func(key, _ reflect.Value) string { return show(key) }, func(it item) string { return show(it.key) })
		}
		if held != nil {
			d.compareIndexes(handle, f, items, held)
		}
	}
	return count
}

// contents returns what a collection holds, in the order of its twin's items, having checked its keys.
func contents(c reflect.Value, kind model.Kind, items []item) (values []reflect.Value) {
	if kind == model.EntityKind {
		if got := call(c, "Get"); got[1].Bool() {
			return got[:1]
		}
		return nil
	}
	expect("Len", int(call(c, "Len")[0].Int()), len(items))
	all := call(c, "All")[0]
	if kind == model.QueueKind {
		return slices.Collect(all.Seq())
	}
	var listed []item
	if kind == model.SetKind {
		for key := range all.Seq() {
			expect("Has", call(c, "Has", key)[0].Bool(), true)
			listed = append(listed, item{key: key})
		}
	} else {
		for key, value := range all.Seq2() {
			listed = append(listed, item{key: key, value: value})
		}
	}
	if kind == model.SetKind || kind == model.MapKind {
		slices.SortFunc(listed, func(a, b item) int { return compare(a.key, b.key) })
	}
	for i, it := range listed {
		if kind != model.ListKind {
			expect("a key", show(it.key), show(items[i].key))
		}
		if kind == model.MapKind {
			it.value = call(c, "Get", it.key)[0]
		}
		values = append(values, it.value)
	}
	return values
}

func (d *driver) compareIndexes(owner reflect.Value, f model.Field, items []item, held *model.Struct) {
	for _, by := range held.Fields {
		if by.Index == model.NoIndex {
			continue
		}
		index, sorted := call(owner, goName(f)+"By"+goName(by))[0], indexed(items, by)
		keyOf := func(e reflect.Value) string { return show(call(e, goName(held.KeyField()))[0]) }
		d.compareScans(index, sorted, func(value, e reflect.Value) string { return show(value) + keyOf(e) }, func(it item) string { return show(it.key) + show(it.value) })

		value := d.argument(index, "Equal", 0)
		var got, want []string
		for e := range call(index, "Equal", value)[0].Seq() {
			got = append(got, keyOf(e))
		}
		for _, it := range sorted {
			if compare(it.key, value) == 0 {
				want = append(want, show(it.value))
			}
		}
		expect("Equal", fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
		expect("Get", call(index, "Get", value)[1].Bool(), len(want) > 0)
	}
}

// compareScans checks every method of a state.Sorted, with random bounds.
func (d *driver) compareScans(c reflect.Value, sorted []item, describe func(key, value reflect.Value) string, describePlain func(item) string) {
	low, high := d.argument(c, "From", 0), d.argument(c, "From", 0)
	from, _ := search(sorted, low)
	to, _ := search(sorted, high)
	check := func(method string, items []item, backward bool, args ...reflect.Value) {
		var got, want []string
		for key, value := range call(c, method, args...)[0].Seq2() {
			got = append(got, describe(key, value))
		}
		for _, it := range items {
			want = append(want, describePlain(it))
		}
		if backward {
			slices.Reverse(want)
		}
		expect(method, fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
	}
	check("Ascending", sorted, false)
	check("Descending", sorted, true)
	check("From", sorted[from:], false, low)
	check("Below", sorted[:to], true, high)
	check("Range", sorted[from:max(from, to)], false, low, high)
	for method, i := range map[string]int{"First": 0, "Last": len(sorted) - 1} {
		got := call(c, method)
		expect(method, got[2].Bool(), len(sorted) > 0)
		if len(sorted) > 0 {
			expect(method, describe(got[0], got[1]), describePlain(sorted[i]))
		}
	}
}
