package node

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
)

const (
	piecesInFlight = 8
	maxPieceBytes  = 1 << 20
)

// fetch is a joining backup's copying of the retained segments, up to their sizes
// in the snapshot. Later bytes come in records. It asks only for what it lacks,
// and takes what it has for the start of the primary's until a checksum says otherwise.
type fetch struct {
	unasked ring.Queue[*shortfall]
	asked   ring.Queue[asked]
}

type shortfall struct {
	id         retained.ID
	have, want retained.Content
	askedTo    int64
	whole      bool // nothing of the old file is relied on
}

type asked struct {
	piece
	of *shortfall
}

// trustedSegments returns those whose files hold what the state says.
func (n *Node) trustedSegments() retained.Table {
	r := &n.retention
	sound := r.sound
	if r.sound, r.repairs = nil, sound != nil; r.repairs {
		return sound
	}
	return n.engine.Segments()
}

func (n *Node) beginFetch(wanted retained.Table) {
	f, bytes := new(fetch), int64(0)
	for _, id := range slices.SortedFunc(maps.Keys(wanted), retained.ID.Compare) {
		have, want, now := n.follower.had[id], wanted[id], n.engine.Segments()[id]
		if have == want {
			continue
		} else if have.Size >= want.Size {
			have = retained.Content{}
		}
		n.retention.pending.Extend(id, max(now.Size, want.Size), nil) // cuts off what another history added
		f.unasked.Push(&shortfall{id: id, have: have, want: want, askedTo: have.Size, whole: have.Size == 0})
		bytes += want.Size - have.Size
	}
	if n.follower.had, n.follower.fetch = nil, f; bytes > 0 {
		n.log.Info("copying the primary's retained segments", "segments", f.unasked.Len(), "bytes", bytes)
	}
	n.askForPieces()
}

func (n *Node) askForPieces() {
	f := n.follower.fetch
	for f.unasked.Len() > 0 && f.asked.Len() < piecesInFlight {
		s := *f.unasked.Front()
		next := piece{s.id, s.askedTo, min(s.want.Size-s.askedTo, n.limits.PieceBytes)}
		if s.askedTo += next.size; s.askedTo == s.want.Size {
			f.unasked.Pop()
		}
		f.asked.Push(asked{next, s})
		n.follower.out = next.appendTo(n.follower.out, kindWant, nil)
	}
	if f.asked.Len() == 0 {
		n.follower.fetch, n.follower.fetchedBy = nil, n.retention.roundOfPending()
	}
}

func (n *Node) takePiece(b block.Block) error {
	got, data, err := parsePiece(b)
	if err != nil {
		return err
	}
	f := n.follower.fetch
	due := f.asked.Pop()
	if got != due.piece {
		return fmt.Errorf("it sent %+v in place of %+v", got, due.piece)
	} else if int64(len(data)) != due.size {
		return fmt.Errorf("it cannot read segment %v", due.id)
	}
	s := due.of
	n.retention.pending.Fill(s.id, due.offset, data)
	switch s.have = s.have.With(data); {
	case s.have.Size < s.want.Size, s.have == s.want:
	case s.whole:
		n.log.Error("the primary's copy of a retained segment is damaged, and there is no other", "segment", s.id)
	default:
		f.unasked.Push(&shortfall{id: s.id, want: s.want, whole: true})
	}
	n.askForPieces()
	return nil
}

func (n *Node) takeWant(b block.Block) error {
	wanted, _, err := parsePiece(b)
	if err == nil && (n.feed.wants.Len() >= piecesInFlight || wanted.offset < 0 || wanted.size <= 0 || wanted.size > maxPieceBytes) {
		err = fmt.Errorf("it asks for too much: %+v", wanted)
	}
	if err == nil {
		n.feed.wants.Push(wanted)
	}
	return err
}

// readWanted has a worker of its own, so that a cold read delays no ack.
func (n *Node) readWanted() {
	f, r := n.feed, &n.retention
	if f.wants.Len() == 0 || r.reader.busy || r.written < f.seededAt {
		return
	}
	wanted := f.wants.Pop()
	data := slices.Grow(f.piece[:0], int(wanted.size))[:wanted.size]
	r.reader.start(func() error { return r.store.ReadAt(wanted.id, data, wanted.offset) }, func(err error) {
		if f.piece = data; err != nil {
			data = nil
			n.log.Error("cannot read a retained segment for the backup", "error", err)
		}
		f.out = wanted.appendTo(f.out, kindPiece, data)
	})
}
