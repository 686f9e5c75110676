package replay

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/model"
)

const timersStep = "@timers"

// Path leads from a root to an entity, a collection, an item or a field. It is
// made of ids and keys, so it holds under any version of the model, and
// whether or not anything is there.
type Path struct {
	runtime bool // it starts at the runtime's root
	steps   []step

	// Field is the one that the path ends at, or nil if it ends at a row.
	Field *model.Field
}

// step leads from an entity to a row that it holds.
type step struct {
	fieldID uint16
	key     string
	index   int    // if there is no key
	indexed bool   // the index was given, so it is in a list or a queue
	serial  uint64 // of the row there, once that is pinned
	text    string
}

// ParsePath reads a path such as vehicles/bus-7/visits/3. The empty one is the root.
func (s *State) ParsePath(text string) (p Path, err error) {
	var names []string
	text = strings.Trim(text, "/")
	if text != "" {
		names = strings.Split(text, "/")
	}
	root := s.Root
	p.runtime = len(names) > 0 && names[0] == timersStep
	if p.runtime {
		root = s.Runtime
	}
	if root == nil {
		return p, errors.New("the model has no state")
	}
	for table, rest := root.Table, names; len(rest) > 0; {
		at := strings.Join(names[:len(names)-len(rest)], "/")
		if table, rest, err = s.parseStep(&p, table, rest); err != nil {
			return p, fmt.Errorf("in %s: %w", orRoot(at), err)
		}
	}
	return p, nil
}

func orRoot(path string) string {
	if path == "" {
		return "the root"
	}
	return fmt.Sprintf("%.300q", path)
}

// parseStep takes a field's name, and any key or index after it.
func (s *State) parseStep(p *Path, owner *Table, names []string) (held *Table, rest []string, err error) {
	field, err := FindField(owner, names[0])
	if err != nil {
		return nil, nil, err
	}
	rest = names[1:]
	if len(rest) == 0 && field.Type.Kind != model.EntityKind {
		p.Field = field
		return nil, nil, nil
	} else if !field.Type.IsCollection() {
		return nil, nil, fmt.Errorf("%s has type %v, and a path cannot go inside that", field.Name, field.Type)
	}
	held = s.Held(owner, field)
	next := step{fieldID: field.ID, text: field.Name}
	if field.Type.Kind != model.EntityKind {
		next.text, rest = rest[0], rest[1:]
		if err := s.parseItem(&next, held); err != nil {
			return nil, nil, fmt.Errorf("%.100q cannot be in %s, of type %v: %w", next.text, field.Name, field.Type, err)
		}
	}
	p.steps = append(p.steps, next)
	return held, rest, nil
}

func (s *State) parseItem(to *step, held *Table) (err error) {
	switch {
	case held.IsTimers():
		to.key, err = s.parseTimerKey(to.text)
	case held.Key != nil:
		to.key, err = s.ParseKey(*held.Key, to.text)
	default:
		to.indexed = true
		if to.index, err = strconv.Atoi(to.text); err != nil {
			err = errors.New("give an index, from 0 for the first or -1 for the last")
		}
	}
	return err
}

// FindField returns the live field that has a name, or an error that lists the names.
func FindField(table *Table, name string) (*model.Field, error) {
	if table.Entity == nil {
		return nil, errors.New("that is a value, and a path cannot go inside it")
	}
	var names []string
	for i, f := range table.Entity.Fields {
		if f.Name == name && !f.Retired {
			return &table.Entity.Fields[i], nil
		} else if !f.Retired {
			names = append(names, f.Name)
		}
	}
	return nil, fmt.Errorf("%s has no field %.100q; it has %s", table.Name, name, strings.Join(names, ", "))
}

// PathOf returns the text of the path to a row.
func (s *State) PathOf(row *Row) string { return pathOf(row, s.stepTo) }

// LastingPathOf is PathOf with # and the slot in place of each index. So it is
// the same for all of a row's life, and afterwards.
func (s *State) LastingPathOf(row *Row) string {
	return pathOf(row, func(row *Row) string {
		if row.Table.Key == nil {
			return fmt.Sprint("#", row.slot)
		}
		return s.stepTo(row)
	})
}

func pathOf(row *Row, stepTo func(*Row) string) string {
	var names []string
	for ; row.In != nil; row = row.In.Owner {
		field := row.In.Owner.Table.Field(row.In.FieldID)
		if field == nil { // a model that has since been rolled back had it
			field = &model.Field{Decl: model.Decl{Name: strconv.Itoa(int(row.In.FieldID))}}
		}
		if field.Type.Kind != model.EntityKind {
			names = append(names, stepTo(row))
		}
		names = append(names, field.Name)
	}
	slices.Reverse(names)
	return strings.Join(names, "/")
}

func (s *State) stepTo(row *Row) string {
	switch {
	case row.Table.IsTimers():
		return s.timerStep(row.Timer())
	case row.Table.Key != nil:
		return s.KeyStep(*row.Table.Key, row.Key)
	}
	return strconv.Itoa(row.Index())
}
