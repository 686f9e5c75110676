package cdc

import (
	"cmp"
	"slices"
)

// A batch ends with the record that brings it to so many changes. One that is
// conflated counts each row once.
const (
	maxChanges          = 1 << 14
	maxConflatedChanges = 1 << 20
)

// changeList gathers a batch's changes. To conflate, it tags each row with the index
// of its change, so only one list can be doing that at a time.
type changeList struct {
	conflates bool
	changes   []Change
}

func (l *changeList) isFull() bool {
	if l.conflates {
		return len(l.changes) >= maxConflatedChanges
	}
	return len(l.changes) >= maxChanges
}

func (l *changeList) add(c Change) {
	if !l.conflates {
		l.changes = append(l.changes, c)
		return
	}
	i := int(c.row.Tag)
	if i >= len(l.changes) || l.changes[i].row != c.row {
		c.row.Tag, l.changes = int32(len(l.changes)), append(l.changes, c)
		return
	}
	switch first := &l.changes[i]; {
	case first.Op != Insert:
		c.was = first.was
	case c.Op == Delete:
		c = Change{} // the sink need never know of it
	default:
		c.Op = Insert
	}
	l.changes[i] = c
}

// finish returns the changes, which are good until reset.
func (l *changeList) finish() []Change {
	if !l.conflates {
		return l.changes
	}
	// Sorting small keys spares moving the changes, and visiting their rows, at each comparison.
	type place struct {
		rank  uint64
		index int
	}
	places := make([]place, 0, len(l.changes))
	for i, c := range l.changes {
		if c.Op == Delete {
			places = append(places, place{c.Table.rank(c.row), i})
		} else if c.Op != 0 {
			places = append(places, place{1<<63 | c.Table.rank(c.row), i})
		}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Compare(a.rank, b.rank) })
	net := make([]Change, len(places))
	for i, p := range places {
		net[i] = l.changes[p.index]
	}
	return net
}

func (l *changeList) reset() {
	clear(l.changes)
	l.changes = l.changes[:0]
}

func conflate(changes []Change) []Change {
	net := changeList{conflates: true}
	for _, change := range changes {
		net.add(change)
	}
	return net.finish()
}
