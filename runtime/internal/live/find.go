package live

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// One call of Find looks at this many slots, and shows this many rows or bytes. That takes a few hundred microseconds.
const (
	sliceSlots = 2048
	sliceRows  = 128
	sliceBytes = 64 << 10
)

// Find returns up to limit rows from a slot on, and the slot to go on from, which is 0 after the last.
// A row keeps its slot on every node, so a search that goes on at the other node misses none that was there throughout.
func (p *Pattern) Find(rows *store.Store, from uint64, limit int) (found []admin.Row, next uint64, err error) {
	next, end := p.span(rows)
	next = max(next, from)
	shown := 0
	for stop := min(end, next+sliceSlots); next < stop && len(found) < min(limit, sliceRows) && shown < sliceBytes; next++ {
		if !p.matches(rows, uint32(next)) {
			continue
		}
		row, err := p.show(rows, uint32(next))
		if err != nil {
			return nil, 0, err
		}
		found = append(found, row)
		shown += len(row.Value)
	}
	if next >= end {
		next = 0
	}
	return found, next, nil
}

// span returns the slots that may match. A path with no wildcard is looked up.
func (p *Pattern) span(rows *store.Store) (first, end uint64) {
	var slot uint32
	for _, s := range p.steps {
		if s.any {
			return 0, rows.Slots(p.target().ID)
		}
		var found bool
		if slot, found = rows.FindEncoded(s.owner.ID, slot, s.field.ID, s.key); !found {
			return 0, 0
		}
	}
	return uint64(slot), uint64(slot) + 1
}

func (p *Pattern) matches(rows *store.Store, slot uint32) bool {
	row, found := rows.StoredAt(p.target().ID, slot)
	for i := 0; found && i < len(p.conditions); i++ {
		found = p.holds(&p.conditions[i], row)
	}
	for i := len(p.steps) - 1; found && i >= 0; i-- {
		s := &p.steps[i]
		found = row.OwnerID == s.owner.ID && row.FieldID == s.field.ID && (s.key == nil || bytes.Equal(row.Key, s.key))
		if found && i > 0 {
			row, found = rows.StoredAt(row.OwnerID, row.Owner)
		}
	}
	return found
}

func (p *Pattern) show(rows *store.Store, slot uint32) (shown admin.Row, err error) {
	table := p.target()
	shown.Path = p.pathOf(rows, slot)
	row, _ := rows.StoredAt(table.ID, slot)
	switch fields := fieldsOf(table); {
	case p.field != nil:
		shown.Value, err = p.appendField(nil, *p.field, row)
	case table.Entity == nil:
		shown.Value, err = p.appendField(nil, fields[len(fields)-1], row)
	default:
		shown.Value, err = p.appendEntity(nil, fields, row)
		shown.Counts = counts(rows, table, slot)
	}
	return shown, err
}

func (p *Pattern) appendField(b []byte, f model.Field, row store.Stored) ([]byte, error) {
	if isKey(p.target(), f) {
		return p.tables.AppendJSON(b, f.Type, row.Key)
	}
	return p.tables.AppendJSON(b, f.Type, replay.Fields(row.Fields).Get(&f))
}

func (p *Pattern) appendEntity(b []byte, fields []model.Field, row store.Stored) (_ []byte, err error) {
	b = append(b, '{')
	for i, f := range fields {
		if i > 0 {
			b = append(b, ',')
		}
		if b, err = p.appendField(append(jsonform.AppendString(b, f.Name), ':'), f, row); err != nil {
			return nil, err
		}
	}
	return append(b, '}'), nil
}

func counts(rows *store.Store, table *replay.Table, slot uint32) map[string]int {
	counts := map[string]int{}
	for _, f := range table.Entity.Fields {
		if f.Type.IsCollection() && !f.Retired {
			counts[f.Name] = rows.Count(table.ID, slot, f.ID)
		}
	}
	return counts
}

// pathOf writes # and its slot for an item of a list or a queue.
func (p *Pattern) pathOf(rows *store.Store, slot uint32) string {
	var names []string
	if p.field != nil {
		names = append(names, p.field.Name)
	}
	for _, s := range slices.Backward(p.steps) {
		row, _ := rows.StoredAt(s.held.ID, slot)
		if s.held.Key != nil {
			names = append(names, p.tables.KeyStep(*s.held.Key, string(row.Key)))
		} else if s.any {
			names = append(names, fmt.Sprint("#", slot))
		}
		names = append(names, s.field.Name)
		slot = row.Owner
	}
	slices.Reverse(names)
	return strings.Join(names, "/")
}
