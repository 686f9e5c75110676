package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/op"
)

// MaxSources is the limit on the sources whose watermarks are kept.
const MaxSources = 1 << 16

// Sources keeps a watermark for each source, which is one sender's stream on one
// channel. A message at or below its source's watermark is a duplicate.
type Sources struct {
	draft  *Draft
	tables *builtin.Tables
	byName map[string]*source
	all    []*source // in an order that, unlike a map's, a simulation can repeat
	moved  []*source // in the batch under way
}

type source struct {
	name      string
	watermark Position // of the last message processed
	index     int
	instance  uint64 // of the client that has the name
	movedIn   uint64 // the last record to move it, as far as this node has seen
	moved     bool   // in the batch under way

	proofs *[2]string // see proofNames
}

func (s *Sources) get(name string) *source {
	found := s.byName[name]
	if found == nil {
		found = &source{name: name, index: len(s.all)}
		s.byName[name] = found
		s.all = append(s.all, found)
	}
	return found
}

func (s *Sources) remove(name string) {
	gone := s.byName[name]
	if gone == nil {
		return
	}
	delete(s.byName, name)
	last := s.all[len(s.all)-1]
	last.index = gone.index
	s.all[gone.index] = last
	s.all = s.all[:len(s.all)-1]
	s.moved = slices.DeleteFunc(s.moved, func(moved *source) bool { return moved == gone })
}

func (s *Sources) advance(from *source, watermark Position) {
	from.watermark = watermark
	if !from.moved {
		from.moved = true
		s.moved = append(s.moved, from)
	}
}

// seal adds the watermarks that the batch has moved to its record.
func (s *Sources) seal(seq uint64) {
	for _, moved := range s.moved {
		s.draft.ops = moved.appendTo(s.draft.ops)
		moved.moved = false
		moved.movedIn = seq
	}
	s.moved = s.moved[:0]
}

func (s *source) appendTo(b []byte) []byte {
	b = wire.AppendString(op.Begin(b, op.Watermark), s.name)
	return wire.AppendUint(s.watermark.AppendTo(b), s.instance)
}

// apply is the reverse of appendTo, for an operation of record seq.
func (s *Sources) apply(r *wire.Reader, seq uint64) {
	name := r.Raw()
	from := s.byName[string(name)] // this form of lookup does not allocate
	if from == nil {
		from = s.get(string(name))
	}
	from.watermark = journal.ReadPosition(r)
	from.instance = r.Uint(64)
	from.movedIn = seq
}

// Names returns the names of all the sources.
func (s *Sources) Names() []string {
	names := make([]string, len(s.all))
	for i, from := range s.all {
		names[i] = from.name
	}
	return names
}

// Watermark returns the position of the last message processed from a source.
func (s *Sources) Watermark(name string) Position {
	if found := s.byName[name]; found != nil {
		return found.watermark
	}
	return Position{}
}

// Instance returns the random id of the client that has a source, or 0.
func (s *Sources) Instance(name string) uint64 {
	if found := s.byName[name]; found != nil {
		return found.instance
	}
	return 0
}

// SetInstance gives a source to a client, in the batch under way.
func (s *Sources) SetInstance(name string, instance uint64) {
	found := s.get(name)
	found.instance = instance
	s.advance(found, found.watermark)
}

// Sender is a client that asks for a source.
type Sender struct {
	Name     string
	Instance uint64
	Again    bool // it has had the source before
}

// Claim gives a source to a sender, unless another has taken it from that sender. Were
// two to share a source, each would take the other's messages for its own, and its
// own would be dropped as duplicates. connected returns the sources that are in use.
func (s *Sources) Claim(name string, sender Sender, connected func() map[string]bool) error {
	found := s.byName[name]
	switch {
	case sender.Again && found == nil:
		return errors.New("the app has forgotten this sender, or been restored from a backup, so it cannot tell which of its messages are repeats")
	case sender.Again && found.instance != sender.Instance:
		return fmt.Errorf("another client has taken the name %q, or the app has been restored from a backup", sender.Name)
	case found == nil && len(s.all) >= MaxSources:
		abandoned := s.idlestAnonymous(connected())
		if abandoned == nil {
			return fmt.Errorf("this app has its limit of %d named senders", MaxSources)
		}
		s.Forget(abandoned.name)
	}
	s.SetInstance(name, sender.Instance)
	return nil
}

// idlestAnonymous finds the source most likely to be that of a sender that died.
func (s *Sources) idlestAnonymous(connected map[string]bool) (idlest *source) {
	for _, candidate := range s.all {
		isIdler := idlest == nil || candidate.movedIn < idlest.movedIn
		if isIdler && strings.HasPrefix(candidate.name, frame.AnonymousPrefix) && !connected[candidate.name] {
			idlest = candidate
		}
	}
	return idlest
}

// Forget drops a source that will never send again.
func (s *Sources) Forget(name string) {
	s.forgetProof(name)
	s.remove(name)
	s.dropAhead(name)
	s.draft.ops = wire.AppendString(op.Begin(s.draft.ops, op.Forget), name)
	s.draft.Want()
}
