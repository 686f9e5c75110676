// Package live finds rows in a running node's state, by a path with wildcards and by conditions. It
// works from the model alone, a few slots at a time, so that it can run between a node's steps.
package live

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

const (
	wildcard      = "*"
	maxSteps      = 32
	maxConditions = 16
)

// Pattern is a parsed path, with its conditions.
type Pattern struct {
	tables     *replay.State // which has no rows
	steps      []step
	field      *model.Field // the plain field that the path ends at, or nil if it ends at rows
	conditions []condition
}

// step leads from an entity to some of the rows in one of its collections.
type step struct {
	owner, held *replay.Table
	field       *model.Field
	key         []byte // encoded
	any         bool
}

// Parse reads a path such as accounts/*/holds, and conditions such as available<0. A path that ends at a collection means all its rows.
func Parse(schema *model.Schema, path string, where []string) (*Pattern, error) {
	p := &Pattern{tables: replay.NewState()}
	p.tables.Adopt(schema)
	names := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	switch {
	case p.tables.Root == nil:
		return nil, errors.New("the model has no state")
	case len(names) > 2*maxSteps:
		return nil, fmt.Errorf("a path may have up to %d parts", 2*maxSteps)
	case len(where) > maxConditions:
		return nil, fmt.Errorf("there may be up to %d conditions", maxConditions)
	}
	for len(names) > 0 {
		var err error
		if names, err = p.parseStep(names); err != nil {
			return nil, err
		}
	}
	for _, text := range where {
		c, err := p.parseCondition(text)
		if err != nil {
			return nil, fmt.Errorf("the condition %.100q: %w", text, err)
		}
		p.conditions = append(p.conditions, c)
	}
	return p, nil
}

// target returns the table of the rows that the path leads to.
func (p *Pattern) target() *replay.Table {
	if len(p.steps) == 0 {
		return p.tables.Root.Table
	}
	return p.steps[len(p.steps)-1].held
}

func (p *Pattern) parseStep(names []string) (rest []string, err error) {
	owner := p.target()
	field, err := replay.FindField(owner, names[0])
	if err != nil {
		return nil, err
	}
	rest = names[1:]
	if !field.Type.IsCollection() {
		p.field = field
		if len(rest) > 0 {
			err = fmt.Errorf("%s has type %v, and a path cannot go inside that", field.Name, field.Type)
		}
		return nil, err
	}
	next := step{owner: owner, held: p.tables.Held(owner, field), field: field}
	if field.Type.Kind != model.EntityKind {
		item := wildcard
		if len(rest) > 0 {
			item, rest = rest[0], rest[1:]
		}
		err = p.parseItem(&next, item)
	}
	p.steps = append(p.steps, next)
	return rest, err
}

func (p *Pattern) parseItem(to *step, text string) error {
	switch {
	case text == wildcard:
		to.any = true
		return nil
	case to.held.Key == nil:
		return fmt.Errorf("the items of %s have no keys, so give * in place of %.100q", to.field.Name, text)
	}
	key, err := p.tables.ParseKey(*to.held.Key, text)
	if err != nil {
		return fmt.Errorf("%.100q cannot be in %s, of type %v: %w", text, to.field.Name, to.field.Type, err)
	}
	to.key = []byte(key)
	return nil
}
