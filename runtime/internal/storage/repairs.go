package storage

import (
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
)

const (
	// So many repairs overlap, so that small segments do not each wait for a round trip.
	concurrentRepairs = 16

	// A repair that has failed is not tried again for this long, however often a reader asks.
	repairRetryDelay = 5 * time.Second
)

// Repairs makes the retained segments' files hold what the state says, with the peer's help.
//
// It serves a state transfer and damage alike, on a primary or a backup: a segment that
// has yet to be copied is only one that is damaged all through. Each repair starts from what
// the file has, so one that is cut off, by a broken link or a crash, loses nothing.
type Repairs struct {
	env      *env.Env
	engine   *engine.Engine
	retained *Retained
	hasPeer  bool

	saver   *env.Worker
	checker *env.Worker
	buffer  []byte      // the checker's
	reader  *env.Worker // for the peer, so that a cold read delays no ack
	answers []byte      // the reader's

	faults  faults
	dropped uint64 // the engine's count of dropped segments, when the faults were last compared with it

	urgent  ring.Queue[*fault] // to be checked even with no peer
	backlog ring.Queue[*fault] // to be repaired once the peer is linked
	active  []*repair

	linked     bool
	asked      ring.Queue[request]
	askedBytes int64

	copying         bool // a state transfer's segments are yet to be whole
	found, repaired uint64
}

// request is a piece that the peer has yet to send.
type request struct {
	retained.Piece
	of *repair
}

func (r *Repairs) init(e *env.Env, config Config, files *Retained) {
	*r = Repairs{env: e, engine: files.engine, retained: files, hasPeer: config.HasPeer}
	r.saver = e.NewWorker("unsound")
	r.checker = e.NewWorker("check")
	r.reader = e.NewWorker("fetch")
	r.faults.byID = map[retained.ID]*fault{}
}

// Suspect has a segment checked, and repaired if it is damaged.
func (r *Repairs) Suspect(id retained.ID) *Attempt {
	attempt := &Attempt{done: make(chan struct{})}
	f := r.faults.byID[id]
	switch {
	case r.engine.Segments.Live()[id].Size == 0:
		attempt.end(fs.ErrNotExist)
		return attempt
	case f == nil:
		f = r.faults.add(id)
	case f.state == obsolete:
		attempt.end(errInterrupted)
		return attempt
	case f.state == mended:
		attempt.end(nil)
		return attempt
	case f.attempt != nil && (!f.attempt.ended() || r.env.Now() < f.retryAt):
		return f.attempt
	}
	f.attempt = attempt
	r.urgent.Push(f)
	r.env.WakeNow()
	return attempt
}

// Damaged returns the segments that are known to be unsound, in order.
func (r *Repairs) Damaged() (ids []retained.ID) {
	for _, f := range slices.Concat(r.faults.inState(unsound), r.faults.inState(lost)) {
		ids = append(ids, f.id)
	}
	slices.SortFunc(ids, retained.ID.Compare)
	return ids
}

// settled reports whether every segment is on disk, and as sound as the peer can make it.
func (r *Repairs) settled() bool { return r.faults.counts[unsound]+r.faults.counts[mended] == 0 }

// listIsSaved reports whether the list on disk has every unsound segment.
func (r *Repairs) listIsSaved() bool { return r.faults.saved == r.faults.changes }

// require notes that a segment must be checked, and if need be fetched, before this node's copy counts.
func (r *Repairs) require(id retained.ID, flaw retained.Flaw) {
	f := r.faults.byID[id]
	if f == nil {
		f = r.faults.add(id)
	}
	if flaw > f.flaw {
		f.flaw = flaw
		r.faults.changes++
	}
	r.copying = r.copying || f.flaw == retained.Uncopied
	switch {
	case r.engine.Segments.Live()[id].Size == 0:
		r.faults.setState(f, obsolete)
	case r.hasPeer:
		r.faults.setState(f, unsound)
		r.backlog.Push(f)
	default:
		r.faults.setState(f, unsound)
		r.urgent.Push(f)
	}
}

// startOver is for a state that is about to be replaced. The faults stay listed until the new one is stored.
func (r *Repairs) startOver() {
	for _, f := range r.faults.byID {
		r.retire(f, errInterrupted)
	}
	r.copying = false
	r.dropped = 0
}

func (r *Repairs) retire(f *fault, why error) {
	f.attempt.end(why)
	f.attempt = nil
	f.repair = nil
	r.faults.setState(f, obsolete)
}

// prune forgets the obsolete faults that a stored snapshot does not have either.
func (r *Repairs) prune(stored retained.Table) {
	for _, f := range r.faults.inState(obsolete) {
		if stored[f.id].Size == 0 {
			r.faults.remove(f)
		}
	}
}

// advance gives the workers their next jobs. Only the list is written unless the state is whole.
func (r *Repairs) advance(whole bool) {
	if !r.listIsSaved() && !r.saver.Busy() {
		r.save()
	}
	if !whole || len(r.faults.byID) == 0 && len(r.active) == 0 && !r.copying {
		return
	}
	r.retireDropped()
	r.active = slices.DeleteFunc(r.active, (*repair).isOver)
	r.startRepairs()
	for _, repair := range r.active {
		repair.advance()
	}
	if r.copying && r.settled() {
		r.copying = false
		r.env.Log.Info("copied the primary's retained segments")
	}
}

func (r *Repairs) retireDropped() {
	segments := &r.engine.Segments
	if segments.Dropped() == r.dropped {
		return
	}
	r.dropped = segments.Dropped()
	for id, f := range r.faults.byID {
		if f.state != obsolete && segments.Live()[id].Size == 0 {
			r.retire(f, fs.ErrNotExist)
		}
	}
}

func (r *Repairs) startRepairs() {
	for r.urgent.Len() > 0 && len(r.active) < 2*concurrentRepairs {
		r.start(r.urgent.Pop(), 0)
	}
	for r.linked && r.backlog.Len() > 0 && len(r.active) < concurrentRepairs {
		r.start(r.backlog.Pop(), len(r.active))
	}
}

// start puts a repair at a place among those that are active. The first has the first call on the link.
func (r *Repairs) start(f *fault, place int) {
	if r.faults.byID[f.id] == f && f.repair == nil && f.state != mended && f.state != obsolete {
		r.active = slices.Insert(r.active, place, r.newRepair(f))
	}
}

// save writes the list. That fsyncs the segments first, so those that were mended are then done with.
func (r *Repairs) save() {
	changes := r.faults.changes
	list := r.faults.list()
	leftOut := r.faults.inState(mended)
	r.saver.Start(func() error { return r.retained.store.WriteUnsound(list) }, func(err error) {
		if err != nil {
			r.env.Fail(err) // the system may have dropped the pages, and a second try would not tell
			return
		}
		r.faults.saved = changes
		for _, f := range leftOut {
			if f.state == mended && r.faults.byID[f.id] == f {
				r.faults.remove(f)
			}
		}
	})
}

// Link says that the peer has this node's history, and will answer for its segments.
func (r *Repairs) Link() {
	r.linked = true
	for _, f := range r.faults.byID {
		f.retryAt = 0
	}
}

// Unlink says that no more answers will come. The next peer may have what this one lacked.
func (r *Repairs) Unlink() {
	if !r.linked {
		return
	}
	r.linked = false
	r.asked = ring.Queue[request]{}
	r.askedBytes = 0
	for _, repair := range r.active {
		if !repair.isOver() && repair.needsPeer() {
			repair.awaitPeer()
		}
	}
	for _, f := range r.faults.inState(lost) {
		f.retryAt = 0
		r.faults.setState(f, unsound)
		r.backlog.Push(f)
	}
}

// NextPiece returns one to ask the peer for, unless about window bytes are on their way already.
func (r *Repairs) NextPiece(window int64) (retained.Piece, bool) {
	diskIsBehind := r.retained.pending.Bytes() >= r.env.Limits.BacklogBytes/2
	if len(r.active) == 0 || diskIsBehind || r.asked.Len() >= retained.PiecesInFlight || r.askedBytes >= window {
		return retained.Piece{}, false
	}
	for _, repair := range r.active {
		piece, found := repair.nextPiece(min(window/4, r.env.Limits.PieceBytes))
		if found {
			r.asked.Push(request{piece, repair})
			r.askedBytes += piece.AnswerBytes()
			return piece, true
		}
	}
	return retained.Piece{}, false
}

// TakePiece takes the answer for the piece that was asked for first. It has no data if the peer could not read the file.
func (r *Repairs) TakePiece(piece retained.Piece, data []byte) error {
	if r.asked.Len() == 0 || r.asked.Front().Piece != piece || len(data) != 0 && int64(len(data)) != piece.AnswerBytes() {
		return fmt.Errorf("it sent %d bytes for %+v unasked", len(data), piece)
	}
	repair := r.asked.Pop().of
	r.askedBytes -= piece.AnswerBytes()
	r.retireDropped()
	if !repair.isOver() {
		repair.take(piece, data)
	}
	return nil
}

func (r *Repairs) close() {
	for _, f := range r.faults.byID {
		f.attempt.end(errInterrupted)
	}
}
