package peer

import (
	"fmt"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/link"
)

// While clients wait for what goes on a link, only this much of a repair may be ahead of it.
const smallWindowBytes = 256 << 10

// Segments is a node's retained segments, as its peer deals with them.
type Segments interface {
	// Link and Unlink say whether the peer can be asked for pieces.
	Link()
	Unlink()
	// NextPiece returns one to ask for, unless about window bytes are on their way already.
	NextPiece(window int64) (retained.Piece, bool)
	// TakePiece takes an answer, which has no data if the peer could not read the piece.
	TakePiece(piece retained.Piece, data []byte) error
	// ReadPieces starts to read the first few pieces, and returns how many. Later answer gets each in turn.
	ReadPieces(pieces []retained.Piece, answer func(piece retained.Piece, data []byte)) int
}

// exchange asks for pieces of retained segments over a link, and answers the other node's wants. It is the same at both ends.
type exchange struct {
	link     *link.Link
	segments Segments
	wants    []retained.Piece // the other node's; at most retained.PiecesInFlight
	answered int              // bytes, which the owner may reset
}

func (x *exchange) take(b block.Block) error {
	piece, data, err := parsePiece(b)
	switch {
	case err != nil:
		return err
	case b.Kind() == kindPiece:
		return x.segments.TakePiece(piece, data)
	case len(x.wants) >= retained.PiecesInFlight:
		return fmt.Errorf("it asks for over %d pieces at once", retained.PiecesInFlight)
	}
	if err := piece.Check(); err != nil {
		return err
	}
	x.wants = append(x.wants, piece)
	return nil
}

func (x *exchange) ask(window int64) {
	for {
		piece, found := x.segments.NextPiece(window)
		if !found {
			return
		}
		x.link.Out = appendPiece(x.link.Out, kindWant, piece, nil)
	}
}

func (x *exchange) serve() {
	if len(x.wants) > 0 {
		started := x.segments.ReadPieces(x.wants, x.answer)
		x.wants = x.wants[started:]
	}
}

func (x *exchange) answer(piece retained.Piece, data []byte) {
	x.link.Out = appendPiece(x.link.Out, kindPiece, piece, data)
	x.answered += len(data)
}
