package files

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tandem-platform/tandem/apps/internal/parts"
)

// wrapping is what the JSON around a record tells of it.
type wrapping struct {
	depth int    // in lists
	path  string // the keys down to the record, each with a dot after it
	owner string // the name, the id or the key of what the record is listed under
	properties
}

// list is an array of objects, with its path from the record that has it.
type list struct {
	path  string
	items gjson.Result
}

func findLists(object gjson.Result, path string, depth int) (found []list) {
	for key, value := range object.ForEach {
		switch {
		case len(found) > maxProperties:
			return found
		case value.IsObject() && depth > 0:
			found = append(found, findLists(value, path+clip(key.Str)+".", depth-1)...)
		case value.IsArray() && value.Get("0").IsObject():
			found = append(found, list{path + clip(key.Str) + ".", value})
		}
	}
	return found
}

// listsIn returns the lists to read in place of a record: those that begin with a position, or else all if the record has none itself.
func (r *jsonReader) listsIn(raw gjson.Result, around wrapping) []list {
	if !strings.Contains(raw.Raw, "[") {
		return nil
	}
	lists := findLists(raw, "", maxNesting)
	if len(lists) > maxProperties {
		return lists // which unwrap refuses
	}
	located := slices.DeleteFunc(slices.Clone(lists), func(l list) bool { return !r.hasPosition(l.items.Get("0"), around.path+l.path) })
	if len(located) > 0 {
		return located
	} else if lists != nil && r.hasPosition(raw, around.path) {
		return nil
	}
	return lists
}

func (r *jsonReader) hasPosition(raw gjson.Result, path string) bool {
	layout, err := r.layOutRecord(new(feature), raw, wrapping{path: path})
	return err == nil && needPosition(layout) == nil
}

// unwrap reads the lists in a record. Their records take from it the vehicle, and whatever --column names.
func (r *jsonReader) unwrap(raw gjson.Result, lists []list, around wrapping) error {
	var outer feature
	layout, err := r.layOutRecord(&outer, raw, around)
	if err != nil {
		return err
	} else if len(lists) > maxProperties {
		return errProperties
	}
	inner := wrapping{depth: around.depth + 1, owner: around.owner}
	for place, name := range outer.Names {
		if place == layout.Place(vehiclePart) && !layout.IsQualified(vehiclePart) || layout.IsChosenAt(place) {
			inner.set(name, outer.Cells[place])
		}
	}
	if around.depth > 0 {
		inner.owner = cmp.Or(outer.property("name"), outer.property("id"), around.owner)
	}
	for _, l := range lists {
		if inner.path = around.path + l.path; len(lists) > 1 && around.depth == 0 && r.hasPosition(l.items.Get("0"), inner.path) {
			inner.owner = strings.TrimSuffix(l.path, ".")
		}
		if err := eachItem(l.items, func(item gjson.Result) error { return r.collect(item, inner) }); err != nil {
			return err
		}
	}
	return nil
}

// layOutRecord gives a feature a record's members, any other values that --column names, and what its wrapping adds.
func (r *jsonReader) layOutRecord(f *feature, raw gjson.Result, around wrapping) (*parts.Layout, error) {
	if err := r.describe(f, "", raw, maxNesting); err != nil {
		return nil, err
	}
	f.Inherit(r.matcher.Paths(raw, around.path, func(value gjson.Result) string { return clip(textOf(value)) }))
	f.Inherit(around.Record)
	return r.matcher.Match(f.Names)
}

// readRecord reads an object that is no GeoJSON, and has its position among its members.
func (r *jsonReader) readRecord(f *feature, raw gjson.Result, around wrapping) error {
	layout, err := r.layOutRecord(f, raw, around)
	if err != nil {
		return err
	}
	f.owner = around.owner
	switch lack := needPosition(layout); {
	case lack == nil:
		r.located = true
	case f.property("type") != "" && around.path == "":
		return fmt.Errorf("not GeoJSON: %.40q is not a type of geometry", f.property("type"))
	case !r.located && r.count > maxHeld:
		return lack
	case r.unlocated == nil:
		r.unlocated = fmt.Errorf("%s: it is not GeoJSON, and as a plain record %w", f.where, lack)
	}
	if r.want == forPositions {
		return nil
	}
	row, err := layout.Row(f.Cells)
	if err != nil {
		return err
	}
	return r.locate(f, row)
}
