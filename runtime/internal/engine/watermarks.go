package engine

import (
	"slices"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Watermarks say how far each of some partitions has got with one source.
//
// A source numbers its messages across all shards, and they get through them at
// different speeds. So partitions that a reshard brings together may have got to
// different places. The source's own watermark is then the lowest, from where it sends
// again, and those of the partitions that are ahead say which messages to pass over.
type Watermarks []Watermark

// Watermark is the last message that some partitions have had from a source.
type Watermark struct {
	Last       Position
	Partitions shard.Set
}

func (ws Watermarks) covers(p shard.Partition, at Position) bool {
	for i := range ws {
		if !at.After(ws[i].Last) && ws[i].Partitions.Has(p) {
			return true
		}
	}
	return false
}

func (ws Watermarks) highest() (highest Position) {
	for i := range ws {
		if ws[i].Last.After(highest) {
			highest = ws[i].Last
		}
	}
	return highest
}

// of returns the watermarks of some partitions. Those that are not ahead are at lowest.
func (ws Watermarks) of(partitions shard.Set, lowest Position) (all Watermarks) {
	for _, w := range ws {
		if w.Last.After(lowest) {
			all = all.with(Watermark{w.Last, w.Partitions.And(partitions)})
			partitions = partitions.Without(w.Partitions)
		}
	}
	return all.with(Watermark{lowest, partitions})
}

func (ws Watermarks) with(w Watermark) Watermarks {
	if w.Partitions == (shard.Set{}) {
		return ws
	}
	i := slices.IndexFunc(ws, func(other Watermark) bool { return other.Last == w.Last })
	if i < 0 {
		return append(ws, w)
	}
	ws[i].Partitions = ws[i].Partitions.Or(w.Partitions)
	return ws
}

// AppendTo appends the watermarks' encoding, which must end its input.
func (ws Watermarks) AppendTo(b []byte) []byte {
	for i := range ws {
		b = wire.AppendBytes(ws[i].Last.AppendTo(b), ws[i].Partitions[:])
	}
	return b
}

// ReadWatermarks reads the rest of r.
func ReadWatermarks(r *wire.Reader) (ws Watermarks) {
	for r.More() {
		w := Watermark{Last: journal.ReadPosition(r)}
		copy(w.Partitions[:], r.Raw())
		ws = append(ws, w)
	}
	return ws
}

// ahead returns the watermarks of the partitions that are past a source's own, or nil.
func (s *Sources) ahead(name string) Watermarks {
	stored := s.tables.PartitionWatermarks()
	if stored.Len() == 0 {
		return nil
	}
	var r wire.Reader
	encoded, _ := stored.Get(name)
	r.Reset([]byte(encoded))
	return ReadWatermarks(&r)
}

func (s *Sources) dropAhead(name string) {
	s.tables.PartitionWatermarks().Delete(name)
	s.draft.CommitBuiltin()
}

// Highest returns how far the foremost partition has got with a source, or zero if none is past the source's watermark.
func (s *Sources) Highest(name string) Position { return s.ahead(name).highest() }

// Of returns how far some partitions have got with a source.
func (s *Sources) Of(name string, partitions shard.Set) Watermarks {
	return s.ahead(name).of(partitions, s.Watermark(name))
}

// Adopt sets the watermarks of some arriving partitions, and keeps those of the partitions that stay.
func (s *Sources) Adopt(name string, arriving Watermarks, staying shard.Set) {
	all := s.Of(name, staying)
	for _, w := range arriving {
		all = all.with(w)
	}
	lowest := slices.MinFunc(all, func(a, b Watermark) int { return a.Last.Compare(b.Last) })
	s.advance(s.get(name), lowest.Last)
	all = slices.DeleteFunc(all, func(w Watermark) bool { return w.Last == lowest.Last })
	if len(all) == 0 {
		s.tables.PartitionWatermarks().Delete(name)
	} else {
		s.tables.PartitionWatermarks().Put(name, string(all.AppendTo(nil)))
	}
}
