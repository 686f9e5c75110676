package replay

import (
	"fmt"
	"slices"
	"strings"
)

// Find returns the row that a path ends at, or whose field it ends at. If there
// is none, the error says what there is instead.
func (s *State) Find(p Path) (*Row, error) { return s.walk(p, func(int, *Row) {}) }

func (s *State) walk(p Path, passed func(step int, row *Row)) (*Row, error) {
	row := s.Root
	if p.runtime {
		row = s.Runtime
	}
	for i, next := range p.steps {
		c := row.Collection(next.fieldID)
		row = c.find(next)
		if row == nil {
			return nil, s.absent(c, next)
		}
		passed(i, row)
	}
	return row, nil
}

func (c *Collection) find(to step) *Row {
	i := to.index
	if i < 0 {
		i += len(c.ordered)
	}
	if i >= 0 && i < len(c.ordered) {
		return c.ordered[i]
	}
	return c.byKey[to.key]
}

func (s *State) absent(c *Collection, wanted step) error {
	const shown = 10
	path := strings.TrimPrefix(s.PathOf(c.Owner)+"/"+c.Owner.Table.Field(c.FieldID).Name, "/")
	switch {
	case c.Len() == 0:
		return fmt.Errorf("%s is empty", path)
	case wanted.indexed:
		return fmt.Errorf("%s has no item %d; it has 0 to %d", path, wanted.index, c.Len()-1)
	}
	// Those that sort near the one that is wanted are the likeliest to be meant.
	rows := s.Sorted(c)
	near, _ := slices.BinarySearchFunc(rows, wanted.key, func(r *Row, key string) int { return s.Compare(*r.Table.Key, []byte(r.Key), []byte(key)) })
	var keys []string
	for _, row := range rows[max(0, min(near-shown/2, len(rows)-shown)):][:min(shown, len(rows))] {
		keys = append(keys, fmt.Sprintf("%.100s", s.stepTo(row)))
	}
	there := strings.Join(keys, "  ")
	if len(rows) > shown {
		there = fmt.Sprintf("%d, among them: %s", len(rows), there)
	}
	return fmt.Errorf("%s has no %.100q; it has %s", path, wanted.text, there)
}

// HasIndex reports whether the path goes through a list or a queue.
func (p Path) HasIndex() bool {
	return slices.ContainsFunc(p.steps, func(s step) bool { return s.indexed })
}

// Pin makes each index in a path stand for the row that is there now, wherever
// that was earlier. The path is then good for states read from the same snapshot.
func (s *State) Pin(p *Path) error {
	_, err := s.walk(*p, func(i int, row *Row) { p.steps[i].serial = row.Serial })
	if slices.ContainsFunc(p.steps, func(s step) bool { return s.indexed && s.serial == 0 }) {
		return err
	}
	return nil
}

// Covers reports whether a row is the one that Find would give, or is somewhere
// in what the path leads to. Keys and nested entities match whichever row has
// their place, and indexes only the one that they are pinned to.
func (p Path) Covers(row *Row) (itself, inside bool) {
	depth, root := 0, row
	for ; root.In != nil; root = root.In.Owner {
		depth++
	}
	if depth < len(p.steps) || p.runtime != (root.Table.ID == 0) {
		return false, false
	}
	itself, inside = depth == len(p.steps), depth > len(p.steps)
	for ; depth > len(p.steps); depth, row = depth-1, row.In.Owner {
		if depth == len(p.steps)+1 && p.Field != nil && row.In.FieldID != p.Field.ID {
			return false, false
		}
	}
	for _, to := range slices.Backward(p.steps) {
		if row.In.FieldID != to.fieldID || row.Key != to.key || to.indexed && row.Serial != to.serial {
			return false, false
		}
		row = row.In.Owner
	}
	return itself, inside
}
