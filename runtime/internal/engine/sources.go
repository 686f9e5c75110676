package engine

import (
	"slices"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
)

// MaxSources is the limit on the sources whose marks are kept.
const MaxSources = 1 << 16

// source is one sender's stream on one channel.
type source struct {
	name  string
	mark  Position // of the last message processed
	index int
	moved bool // in the batch under way
}

type sources struct {
	byName map[string]*source
	all    []*source // in an order that, unlike a map's, a simulation can repeat
	moved  []*source
}

func (s *sources) get(name string) *source {
	found := s.byName[name]
	if found == nil {
		found = &source{name: name, index: len(s.all)}
		s.byName[name], s.all = found, append(s.all, found)
	}
	return found
}

func (s *sources) remove(name string) {
	gone := s.byName[name]
	if gone == nil {
		return
	}
	delete(s.byName, name)
	last := s.all[len(s.all)-1]
	s.all[gone.index], last.index = last, gone.index
	s.all = s.all[:len(s.all)-1]
	s.moved = slices.DeleteFunc(s.moved, func(moved *source) bool { return moved == gone })
}

func (s *sources) advance(from *source, mark Position) {
	if from.mark = mark; !from.moved {
		from.moved, s.moved = true, append(s.moved, from)
	}
}

// seal appends the marks that the batch has moved.
func (s *sources) seal(record []byte) []byte {
	for _, moved := range s.moved {
		record, moved.moved = moved.appendMark(record), false
	}
	s.moved = s.moved[:0]
	return record
}

func (s *source) appendMark(b []byte) []byte {
	return s.mark.AppendTo(wire.AppendString(op.Begin(b, op.Mark), s.name))
}

// Mark returns the position of the last message processed from a source. It
// reports false if the source is new, and there is no room for it.
func (e *Engine) Mark(name string) (Position, bool) {
	if found := e.sources.byName[name]; found != nil {
		return found.mark, true
	}
	return Position{}, len(e.sources.all) < MaxSources
}

// Forget drops the mark of a source that will never send again.
func (e *Engine) Forget(name string) {
	e.sources.remove(name)
	e.record, e.wanted = wire.AppendString(op.Begin(e.record, op.Forget), name), true
}
