package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/transport/frame"
)

// MaxSources is the limit on the sources whose marks are kept.
const MaxSources = 1 << 16

// source is one sender's stream on one channel.
type source struct {
	name     string
	mark     Position // of the last message processed
	index    int
	instance uint64 // of the client that has the name
	movedIn  uint64 // the last record to move it, as far as this node has seen
	moved    bool   // in the batch under way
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
func (s *sources) seal(record []byte, seq uint64) []byte {
	for _, moved := range s.moved {
		record, moved.moved, moved.movedIn = moved.appendMark(record), false, seq
	}
	s.moved = s.moved[:0]
	return record
}

func (s *source) appendMark(b []byte) []byte {
	return wire.AppendUint(s.mark.AppendTo(wire.AppendString(op.Begin(b, op.Mark), s.name)), s.instance)
}

// Mark returns the position of the last message processed from a source.
func (e *Engine) Mark(name string) Position {
	if found := e.sources.byName[name]; found != nil {
		return found.mark
	}
	return Position{}
}

// Claim gives a source to the sender of a hello, in the batch under way. Were
// two to share one, each would take the other's messages for its own, and its
// own would be dropped as duplicates.
func (e *Engine) Claim(name string, hello frame.Hello, connected func() map[string]bool) error {
	found := e.sources.byName[name]
	switch {
	case hello.Again && found == nil:
		return errors.New("the app has forgotten this sender, or been restored from a backup, so it cannot tell which of its messages are repeats")
	case hello.Again && found.instance != hello.Instance:
		return fmt.Errorf("another client has taken the name %q, or the app has been restored from a backup", hello.Name)
	case found == nil && len(e.sources.all) >= MaxSources:
		abandoned := e.sources.idlestAnonymous(connected())
		if abandoned == nil {
			return fmt.Errorf("this app has its limit of %d named senders", MaxSources)
		}
		e.Forget(abandoned.name)
	}
	found = e.sources.get(name)
	found.instance = hello.Instance
	e.sources.advance(found, found.mark)
	return nil
}

// idlestAnonymous finds the mark most likely to be that of a sender that died.
func (s *sources) idlestAnonymous(connected map[string]bool) (idlest *source) {
	for _, candidate := range s.all {
		if (idlest == nil || candidate.movedIn < idlest.movedIn) && strings.HasPrefix(candidate.name, frame.AnonymousPrefix) && !connected[candidate.name] {
			idlest = candidate
		}
	}
	return idlest
}

// Forget drops the mark of a source that will never send again.
func (e *Engine) Forget(name string) {
	e.sources.remove(name)
	e.dropFloors(name)
	e.record, e.wanted = wire.AppendString(op.Begin(e.record, op.Forget), name), true
}
