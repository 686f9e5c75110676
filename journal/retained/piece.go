package retained

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"slices"

	"github.com/tandem-platform/tandem/internal/vfs"
)

// Piece is what a node asks its peer for: a range of a segment's bytes, or the checksums of that range's blocks.
type Piece struct {
	ID           ID
	Offset, Size int64
	Block        int64  // the size of the blocks; zero asks for the bytes
	Record       uint64 // the range is in the file once this record has been written there
}

// A node may wait for PiecesInFlight pieces at once. An answer has up to MaxPieceBytes, and stands for up to MaxSummedBytes.
const (
	PiecesInFlight = 128
	MaxPieceBytes  = 1 << 20
	MaxSummedBytes = 4 << 20
)

// Check returns an error unless a piece is within the limits.
func (p Piece) Check() error {
	if p.Offset < 0 || p.Block < 0 || p.Block > MaxSummedBytes || p.Size <= 0 || p.Size > MaxSummedBytes || p.Offset+p.Size < 0 || p.AnswerBytes() > MaxPieceBytes {
		return fmt.Errorf("the piece %+v is out of bounds", p)
	}
	return nil
}

// AnswerBytes returns the size of what AppendPiece gives for the piece.
func (p Piece) AnswerBytes() int64 {
	if p.Block == 0 {
		return p.Size
	}
	return (p.Size + p.Block - 1) / p.Block * sumBytes
}

// AppendPiece appends a piece's bytes, or its encoded Sums. After an error it has appended nothing.
// Blocks that are missing or cannot be read are no error for sums, which say so.
func (s *Store) AppendPiece(b []byte, p Piece) ([]byte, error) {
	start := len(b)
	end := start + int(p.AnswerBytes())
	b = slices.Grow(b, end-start+int(p.Block))
	if p.Block == 0 {
		if err := s.ReadAt(p.ID, b[start:end], p.Offset); err != nil {
			return b, err
		}
		return b[:end], nil
	}
	file, _, err := s.find(s.options.Reader, p.ID)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return b, err
	}
	if err == nil {
		defer file.Close()
	}
	scratch := b[end:cap(b)]
	for done := int64(0); done < p.Size; done += p.Block {
		sum := sumAt(file, scratch[:min(p.Block, p.Size-done)], p.Offset+done)
		b = binary.LittleEndian.AppendUint64(b, uint64(sum))
	}
	return b, nil
}

func sumAt(file vfs.File, block []byte, offset int64) Sum {
	if file == nil {
		return unreadable
	}
	if n, _ := file.ReadAt(block, offset); n < len(block) {
		return unreadable
	}
	return Sum(crc32.Checksum(block, castagnoli))
}
