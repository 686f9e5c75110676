package storage

import (
	"cmp"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/journal/retained"
)

const (
	// Copies are compared in blocks of this size, which is the least that a repair fetches.
	coarseBlockBytes = 64 << 10

	// If both copies are bad in one block, they are compared again in about this many: single bytes, for a small segment.
	fineBlocks = 128 << 10

	// The peer sums this many blocks for each answer.
	blocksInAnswer = 8192
)

// repair is one try at making a segment's file sound. It sums this node's copy in blocks, asks the
// peer for its sums, and fetches only the blocks that turn this copy into one with the state's checksum.
// A file that is missing is simply copied, and compared only if the checksum then fails.
type repair struct {
	repairs *Repairs
	fault   *fault
	stage   stage
	copies  retained.Copies
	record  uint64        // as of which copies.Want is the segment
	round   uint64        // of writing, for which it waits
	startAt time.Duration // it rests until then
	mayCopy bool          // without comparing
	path    string
	exists  bool             // the file at that path
	coarse  *retained.Copies // nil unless those gave no sound mix, and this is the finer comparison

	next     int64 // the offset from which it has yet to ask
	lacking  int64 // bytes, as far as it knows
	awaited  int   // pieces
	copied   retained.Content
	goal     retained.Sums
	complete bool // the goal is the sound segment, and not only the best to be had
}

type stage int

const (
	checking  stage = iota // it sums this node's copy
	copying                // it fetches all, in order
	comparing              // it fetches the peer's sums
	planning
	fetching // the blocks of the goal that it lacks
	writing
)

func (r *Repairs) newRepair(f *fault) *repair {
	f.repair = &repair{repairs: r, fault: f}
	f.repair.begin()
	f.repair.mayCopy = true
	return f.repair
}

// begin takes the segment as it is now. Later bytes come in records, and go to the file that then has its name.
func (p *repair) begin() {
	r := p.repairs
	p.copies = retained.Copies{Want: r.engine.Segments.Live()[p.fault.id], Block: min(coarseBlockBytes, r.env.Limits.PieceBytes)}
	p.lacking = p.copies.Want.Size
	p.record = r.engine.Last().Seq
	p.round = r.retained.roundOfPending()
	r.retained.reopen = true // the file that is open may have been deleted
}

// restart replaces the repair with one that compares, so that answers which are still on their way are ignored.
func (p *repair) restart(delay time.Duration) *repair {
	r := p.repairs
	next := &repair{repairs: r, fault: p.fault, startAt: r.env.Now() + delay}
	next.begin()
	p.fault.repair = next
	r.active[slices.Index(r.active, p)] = next
	r.env.WakeNow()
	return next
}

func (p *repair) isOver() bool { return p.fault.repair != p }

func (p *repair) needsPeer() bool { return p.stage != checking && p.stage != writing }

func (p *repair) advance() {
	r := p.repairs
	written := r.retained.written >= p.record && r.retained.rounds >= p.round
	switch {
	case p.stage == writing && written:
		p.finish()
	case r.checker.Busy():
	case p.stage == checking && written && r.env.Now() >= p.startAt:
		p.checkMore()
	case p.stage == planning:
		p.plan()
	}
}

// checkMore sums a little more of this node's copy.
func (p *repair) checkMore() {
	r := p.repairs
	store := r.retained.store
	piece := p.sumsFrom(int64(len(p.copies.Mine)) * p.copies.Block)
	var path string
	var exists bool
	r.checker.Start(func() (err error) {
		path, exists = store.Path(piece.ID)
		r.buffer, err = store.AppendPiece(r.buffer[:0], piece)
		return err
	}, func(err error) {
		switch {
		case p.isOver():
		case err != nil:
			r.env.Log.Warn("cannot check a retained segment; will try again", "error", err)
			p.restart(repairRetryDelay)
		default:
			p.path = path
			p.exists = exists
			p.copies.Mine = p.copies.Mine.With(r.buffer)
			if piece.Offset+piece.Size == p.copies.Want.Size {
				p.checked()
			}
		}
	})
}

func (p *repair) sumsFrom(offset int64) retained.Piece {
	block := p.copies.Block
	size := min(p.copies.Want.Size-offset, min(retained.MaxSummedBytes/block, blocksInAnswer)*block)
	return retained.Piece{ID: p.fault.id, Offset: offset, Size: size, Block: block, Record: p.record}
}

func (p *repair) checked() {
	r := p.repairs
	if p.copies.Mine.Give(p.copies.Want, p.copies.Block) {
		p.awaitWrites(true)
		return
	}
	p.confirm()
	switch {
	case !r.hasPeer:
		p.awaitWrites(false)
	case !r.linked:
		p.awaitPeer()
	case p.mayCopy && !p.exists:
		p.stage = copying
	default:
		p.stage = comparing
	}
}

// confirm notes what is wrong with the file, and reports damage that is new.
func (p *repair) confirm() {
	r := p.repairs
	f := p.fault
	switch mine := p.copies.Mine; {
	case !p.exists:
		f.cause = p.path + " is missing"
	case mine.Short():
		f.cause = p.path + " is cut short, or cannot all be read"
	default:
		f.cause = p.path + " does not match its checksum"
	}
	if f.state == suspected {
		r.found++
		r.faults.setState(f, unsound)
		r.env.Log.Error("a retained segment is damaged", "error", f.cause)
	}
}

// nextPiece returns one to ask for, of about so many bytes.
func (p *repair) nextPiece(bytes int64) (piece retained.Piece, found bool) {
	c := &p.copies
	if p.stage == fetching {
		p.next = p.nextBlock(p.next, true)
	}
	if p.isOver() || !p.needsPeer() || p.stage == planning || p.next >= c.Want.Size {
		return piece, false
	}
	piece = retained.Piece{ID: p.fault.id, Offset: p.next, Size: min(max(bytes/c.Block, 1)*c.Block, c.Want.Size-p.next), Record: p.record}
	switch p.stage {
	case comparing:
		piece = p.sumsFrom(p.next)
	case fetching:
		piece.Size = min(piece.Size, p.nextBlock(p.next, false)-p.next)
	default:
	}
	p.next += piece.Size
	p.awaited++
	return piece, true
}

// nextBlock returns the offset of the first block from an offset on that is lacking, or that is not; or the segment's size.
func (p *repair) nextBlock(offset int64, lacking bool) int64 {
	c := &p.copies
	for offset < c.Want.Size && (p.goal[offset/c.Block] != c.Mine[offset/c.Block]) != lacking {
		offset += c.Block
	}
	return min(offset, c.Want.Size)
}

func (p *repair) take(piece retained.Piece, data []byte) {
	p.awaited--
	switch {
	case p.stage == copying:
		p.takeCopy(piece, data)
	case len(data) == 0, p.stage == fetching && !p.goal.Match(data, piece.Offset, p.copies.Block):
		p.restart(repairRetryDelay) // the peer's file has changed, or cannot be opened just now
	case p.stage == comparing:
		p.copies.Theirs = p.copies.Theirs.With(data)
		if len(p.copies.Theirs) == len(p.copies.Mine) {
			p.stage = planning
		}
	default:
		p.repairs.retained.pending.Fill(piece.ID, piece.Offset, data)
		p.lacking -= piece.Size
		p.endIfFetched()
	}
}

func (p *repair) takeCopy(piece retained.Piece, data []byte) {
	if len(data) > 0 {
		p.repairs.faults.setState(p.fault, unsound) // it may have been lost
		p.repairs.retained.pending.Fill(piece.ID, piece.Offset, data)
		p.copied = p.copied.With(data)
		p.lacking -= piece.Size
	}
	switch {
	case p.copied == p.copies.Want:
		p.awaitWrites(true)
	case len(data) == 0, p.copied.Size == p.copies.Want.Size:
		p.restart(0)
	}
}

// plan chooses the goal, on the worker, since it may have thousands of mixes to try.
func (p *repair) plan() {
	r := p.repairs
	copies := p.copies
	var sound retained.Sums
	r.checker.Start(func() error {
		sound = copies.Repair()
		return nil
	}, func(error) {
		switch {
		case p.isOver():
		case sound != nil:
			r.faults.setState(p.fault, unsound) // it may have been lost
			p.fetch(sound, true)
		case p.finerMayHelp():
			finer := p.restart(0)
			finer.coarse = &copies
			finer.copies.Block = p.fineBlock()
		default:
			p.copies = *cmp.Or(p.coarse, &copies) // in small blocks, any zeros would pass for a hole
			p.fetch(p.copies.Salvage(p.fault.flaw == retained.Uncopied), false)
		}
	})
}

func (p *repair) fineBlock() int64 { return 1 + p.copies.Want.Size/fineBlocks }

// finerMayHelp reports whether smaller blocks could tell the copies apart where these do not. Part of a block that is cut short may be there.
func (p *repair) finerMayHelp() bool {
	c := &p.copies
	return p.coarse == nil && p.fineBlock() < c.Block && (c.Mine.Short() || !slices.Equal(c.Mine, c.Theirs))
}

func (p *repair) fetch(goal retained.Sums, complete bool) {
	p.stage = fetching
	p.goal = goal
	p.complete = complete
	p.next = 0
	p.lacking = 0
	for i, sum := range goal {
		if sum != p.copies.Mine[i] {
			p.lacking += min(p.copies.Block, p.copies.Want.Size-int64(i)*p.copies.Block)
		}
	}
	p.endIfFetched()
}

func (p *repair) endIfFetched() {
	if p.awaited == 0 && p.nextBlock(p.next, true) == p.copies.Want.Size {
		p.awaitWrites(p.complete)
	}
}

func (p *repair) awaitWrites(complete bool) {
	r := p.repairs
	if complete && p.fault.state != suspected {
		// This cuts off what another history added, and has the file fsynced even if nothing was fetched.
		r.retireDropped()
		if p.isOver() {
			return
		}
		r.retained.pending.Extend(p.fault.id, r.engine.Segments.Live()[p.fault.id].Size, nil)
	}
	p.stage = writing
	p.complete = complete
	p.round = r.retained.roundOfPending()
	r.env.WakeNow()
}

func (p *repair) finish() {
	r := p.repairs
	f := p.fault
	switch {
	case !p.complete && r.hasPeer && !r.linked:
		p.awaitPeer()
	case !p.complete:
		if f.state != lost {
			r.env.Log.Error("a retained segment is damaged, and there is no other copy that is sound", "error", f.cause)
		}
		r.faults.setState(f, lost)
		p.end(ErrNoSoundCopy)
	case f.state == suspected:
		r.faults.remove(f)
		p.end(nil)
	default:
		if f.flaw == retained.Damaged {
			r.repaired++
			r.env.Log.Info("a retained segment is sound again", "file", p.path)
		}
		r.faults.setState(f, mended)
		p.end(nil)
	}
}

// awaitPeer gives up until the peer is linked.
func (p *repair) awaitPeer() {
	p.repairs.backlog.Push(p.fault)
	p.end(ErrPeerAway)
}

func (p *repair) end(outcome error) {
	e := p.repairs.env
	p.fault.repair = nil
	p.fault.retryAt = e.Now() + repairRetryDelay
	if p.fault.attempt != nil && p.fault.attempt.ended() {
		p.fault.attempt = nil // its outcome is out of date
	}
	p.fault.attempt.end(outcome)
	e.WakeNow()
}
