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
	c := &Chunks{name: f.Name, scanner: block.NewScanner(vfs.Stream(f.content, 0), MaxBlockBytes)}
	b, err := c.scanner.Next()
	if err == nil {
		c.Position, err = parseHeader(b, snapshotVersion)
	}
	if err == nil && c.Position.Seq != f.Seq {
		err = fmt.Errorf("it holds the state at %v", c.Position)
	}
	if errors.Is(err, ErrVersion) {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	} else if err != nil {
		return nil, &Damage{File: f.Name, Cause: err}
	}
	return c, nil
}

// Next returns the next block of KindChunk, which is valid until the next call,
// or nil at the snapshot's end.
func (c *Chunks) Next() (block.Block, error) {
	offset := c.scanner.Offset()
	b, err := c.scanner.Next()
	switch {
	case errors.Is(err, io.EOF):
		err = errors.New("the snapshot is cut short")
	case err != nil:
	case b.Kind() == kindSnapshotEnd:
		return nil, nil
	case b.Kind() == KindChunk:
		return b, nil
	default:
		err = errors.New("the block is not part of a snapshot")
	}
	return nil, &Damage{File: c.name, Offset: offset, Cause: err}
}
