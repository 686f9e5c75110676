package retained

// Piece is a range of a segment's bytes, as a backup that is joining asks its primary for them.
type Piece struct {
	ID           ID
	Offset, Size int64
}

// A backup may wait for PiecesInFlight pieces at once, each of up to MaxPieceBytes.
const (
	PiecesInFlight = 8
	MaxPieceBytes  = 1 << 20
)
