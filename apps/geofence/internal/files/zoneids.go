package files

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

func (f *feature) zoneName() string {
	// A whole number in "id" is most often the row's, which tells a dispatcher less than a name does.
	if strings.EqualFold(f.row.Name(idPart), "id") && !f.row.IsChosen(idPart) && strings.Trim(tidy(f.row.Peek(idPart)), "0123456789") == "" {
		return f.first(namePart, idPart, codePart)
	}
	return f.first(idPart, namePart, codePart)
}

// giveIDs gives each zone an id of its own. Polygons with all the same properties are parts of one zone.
func (r *zoneReader) giveIDs() error {
	grown := map[int]*feature{}
	for i := range r.zones {
		z := &r.zones[i]
		name := z.from.zoneName()
		if name == "" && len(r.zones) > 1 {
			name = fmt.Sprint(Stem(r.name), "-", i+1)
			r.note("named after the file, having no id or name", z.from.where)
		}
		name = cmp.Or(name, Stem(r.name))
		id := r.placeID(z.from, name, "")
		if first, taken := r.byID[id]; taken && z.isPartOf(&r.zones[first]) {
			whole := &r.named[r.zones[first].as].Rule
			whole.Polygons, grown[r.zones[first].as] = append(whole.Polygons, z.rule.Polygons...), z.from
			r.note("merged into an earlier zone with the same properties", fmt.Sprintf("%s (%q)", z.from.where, id))
			continue
		} else if taken {
			id = r.numbered(z.from, name)
		}
		r.byID[id], z.as = i, len(r.named)
		r.named = append(r.named, Zone{fleet.DefineZone{ID: id, Rule: z.rule}, z.from.stated})
	}
	for _, i := range slices.Sorted(maps.Keys(grown)) {
		if err := geo.CheckZone(r.named[i].Rule); err != nil {
			return fmt.Errorf("%s: %s: zone %q: %w", r.name, grown[i].where, r.named[i].ID, err)
		}
	}
	return nil
}

func (z *zone) isPartOf(first *zone) bool {
	return z.rule.Polygons != nil && first.rule.Polygons != nil &&
		z.from.serial == first.from.serial && slices.Equal(z.from.Cells, first.from.Cells) && slices.Equal(z.from.Names, first.from.Names)
}

func (r *zoneReader) numbered(f *feature, name string) (id fleet.PlaceID) {
	key := shorten(name, 100) // names that are cut to the same id share a count
	for taken := true; taken; _, taken = r.byID[id] {
		r.repeats[key]++
		id = r.placeID(f, name, fmt.Sprint("-", r.repeats[key]+1))
	}
	r.note("numbered, since the name was taken", fmt.Sprintf("%s (%q)", f.where, id))
	return id
}
