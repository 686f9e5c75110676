package storage

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
)

// Install replaces a backup's data with its primary's snapshot. The old files stay until the new are whole.
//
// After the snapshot's chunks it fetches the retained segments, up to their sizes in
// the snapshot; later bytes come in records. It asks only for what it lacks, and takes
// what it has for the start of the primary's segment until a checksum says otherwise.
type Install struct {
	storage  *Storage
	snapshot *snapshot
	onStored func()
	stored   bool

	had       retained.Table // before the install
	unasked   ring.Queue[*shortfall]
	asked     ring.Queue[request]
	fetchedBy uint64 // the round of writing that has the last of the fetched bytes
}

// shortfall is what a backup lacks of one segment.
type shortfall struct {
	id         retained.ID
	have, want retained.Content
	askedTo    int64
	whole      bool // nothing of the old file is relied on
}

type request struct {
	retained.Piece
	of *shortfall
}

// BeginInstall empties the state, to take the primary's as of base. Storage must be Idle.
// It calls onStored once the new state is all on disk.
func (s *Storage) BeginInstall(base journal.Position, onStored func()) *Install {
	i := &Install{storage: s, onStored: onStored, had: s.Retained.takeTrusted()}
	s.env.Fail(s.resetState())
	s.state.Engine.StartAt(base)
	s.Journal.startGeneration(s.options, base)
	i.snapshot = &snapshot{position: base, install: i}
	s.Snapshots.begin(i.snapshot)
	return i
}

// Add applies one of the snapshot's chunks. After an error the state is not fit for use.
func (i *Install) Add(chunk block.Block) error {
	i.snapshot.pending = append(i.snapshot.pending, chunk...)
	return FatalIfIncompatible(i.storage.state.Engine.Restore(chunk.Body()))
}

// End says that all the chunks have come. It returns the first pieces to ask the primary for.
func (i *Install) End() []retained.Piece {
	segments := &i.storage.state.Engine.Segments
	wanted := segments.TakeRestored()
	i.snapshot.complete = true
	i.snapshot.segments = wanted
	var bytes int64
	for _, id := range slices.SortedFunc(maps.Keys(wanted), retained.ID.Compare) {
		have := i.had[id]
		want := wanted[id]
		if have == want {
			continue
		}
		if have.Size >= want.Size {
			have = retained.Content{}
		}
		i.storage.Retained.pending.Extend(id, max(segments.Live()[id].Size, want.Size), nil) // cuts off what another history added
		i.unasked.Push(&shortfall{id: id, have: have, want: want, askedTo: have.Size, whole: have.Size == 0})
		bytes += want.Size - have.Size
	}
	i.had = nil
	if bytes > 0 {
		i.storage.env.Log.Info("copying the primary's retained segments", "segments", i.unasked.Len(), "bytes", bytes)
	}
	return i.nextPieces()
}

// Fill takes the piece that was asked for first, and returns more to ask for.
func (i *Install) Fill(piece retained.Piece, data []byte) ([]retained.Piece, error) {
	if i.asked.Len() == 0 {
		return nil, fmt.Errorf("it sent %+v unasked", piece)
	}
	due := i.asked.Pop()
	if piece != due.Piece {
		return nil, fmt.Errorf("it sent %+v in place of %+v", piece, due.Piece)
	}
	if int64(len(data)) != due.Size {
		return nil, fmt.Errorf("it cannot read segment %v", due.ID)
	}
	s := due.of
	i.storage.Retained.pending.Fill(s.id, due.Offset, data)
	s.have = s.have.With(data)
	switch {
	case s.have.Size < s.want.Size, s.have == s.want:
	case s.whole:
		i.storage.env.Log.Error("the primary's copy of a retained segment is damaged, and there is no other", "segment", s.id)
	default:
		i.unasked.Push(&shortfall{id: s.id, want: s.want, whole: true})
	}
	return i.nextPieces(), nil
}

func (i *Install) nextPieces() (pieces []retained.Piece) {
	for i.unasked.Len() > 0 && i.asked.Len() < retained.PiecesInFlight {
		s := *i.unasked.Front()
		next := retained.Piece{ID: s.id, Offset: s.askedTo, Size: min(s.want.Size-s.askedTo, i.storage.env.Limits.PieceBytes)}
		s.askedTo += next.Size
		if s.askedTo == s.want.Size {
			i.unasked.Pop()
		}
		i.asked.Push(request{next, s})
		pieces = append(pieces, next)
	}
	if i.asked.Len() == 0 {
		i.fetchedBy = i.storage.Retained.roundOfPending()
	}
	return pieces
}

// hasSegments reports whether all that was fetched is in the segments' files.
func (i *Install) hasSegments() bool {
	return i.asked.Len() == 0 && i.fetchedBy <= i.storage.Retained.rounds
}

// Stored reports whether the new state is all on disk.
func (i *Install) Stored() bool { return i.stored }

func (i *Install) finish() {
	i.stored = true
	i.onStored()
	i.storage.env.Log.Info("took the primary's snapshot", "record", i.snapshot.position.Seq, "entities", i.storage.state.Engine.Entities())
}
