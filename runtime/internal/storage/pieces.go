package storage

import (
	"github.com/tandem-platform/tandem/journal/retained"
)

// One job of the reader's reads about this much.
const pieceJobBytes = 1 << 20

// ReadPieces starts to read the first few of the pieces that the peer has asked for, and returns how many.
// That is none while the reader is busy, or the files are not written as far as the first needs.
// Later answer gets each in turn, with no data if it cannot be read.
func (r *Repairs) ReadPieces(pieces []retained.Piece, answer func(piece retained.Piece, data []byte)) int {
	if r.reader.Busy() {
		return 0
	}
	var job []retained.Piece
	var bytes int64
	for _, piece := range pieces {
		if bytes >= pieceJobBytes || piece.Record > r.retained.written {
			break
		}
		job = append(job, piece)
		bytes += piece.Size
	}
	if len(job) == 0 {
		return 0
	}
	ends := make([]int, len(job))
	r.reader.Start(func() error { return r.readPieces(job, ends) }, func(err error) {
		if err != nil {
			r.env.Log.Debug("cannot read a retained segment for the peer", "error", err) // it may have been dropped
		}
		start := 0
		for i, piece := range job {
			answer(piece, r.answers[start:ends[i]])
			start = ends[i]
		}
	})
	return len(job)
}

// readPieces puts the answers in r.answers, and where each ends in ends.
func (r *Repairs) readPieces(job []retained.Piece, ends []int) (last error) {
	r.answers = r.answers[:0]
	for i, piece := range job {
		var err error
		r.answers, err = r.retained.store.AppendPiece(r.answers, piece)
		if err != nil {
			last = err
		}
		ends[i] = len(r.answers)
	}
	return last
}
