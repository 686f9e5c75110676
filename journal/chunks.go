package journal

import (
	"errors"
	"fmt"
	"io"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
)

// Chunks reads a snapshot a block at a time, for as long as its View is neither refreshed nor closed.
type Chunks struct {
	// Position is the record that the snapshot follows.
	Position Position

	name    string
	scanner *block.Scanner
}

// Chunks starts to read a snapshot.
func (f File) Chunks() (*Chunks, error) {
	scanner := block.NewScanner(vfs.Stream(f.content, 0), MaxBlockBytes)
	position, err := readSnapshotHeader(scanner, f.Seq)
	if errors.Is(err, ErrVersion) {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	} else if err != nil {
		return nil, &Damage{File: f.Name, Cause: err}
	}
	return &Chunks{Position: position, name: f.Name, scanner: scanner}, nil
}

// Next returns the next block of KindChunk, which is valid until the next call,
// or nil at the snapshot's end.
func (c *Chunks) Next() (block.Block, error) {
	offset := c.scanner.Offset()
	chunk, err := readChunk(c.scanner)
	if err != nil {
		return nil, &Damage{File: c.name, Offset: offset, Cause: err}
	}
	return chunk, nil
}

var errSnapshotCut = errors.New("the snapshot is cut short")

// readSnapshotHeader reads the first block of the snapshot that is named for record seq.
func readSnapshotHeader(scanner *block.Scanner, seq uint64) (Position, error) {
	b, err := scanner.Next()
	if errors.Is(err, io.EOF) {
		return Position{}, errSnapshotCut
	} else if err != nil {
		return Position{}, err
	}
	position, err := parseHeader(b, snapshotVersion)
	if err == nil && position.Seq != seq {
		err = fmt.Errorf("it holds the state at %v", position)
	}
	return position, err
}

// readChunk reads any later block of a snapshot. It returns nil for the one that ends the snapshot.
func readChunk(scanner *block.Scanner) (block.Block, error) {
	b, err := scanner.Next()
	switch {
	case errors.Is(err, io.EOF):
		return nil, errSnapshotCut
	case err != nil, b.Kind() == kindSnapshotEnd:
		return nil, err
	case b.Kind() != KindChunk:
		return nil, errors.New("the block is not part of a snapshot")
	}
	return b, nil
}
