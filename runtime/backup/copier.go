package backup

import (
	"errors"
	"fmt"
	"io"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/cut"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// copyPart makes a node's backup of a cut.Stream.
func copyPart(out output, stream io.Reader, last journal.Position) (Summary, error) {
	err := out.write(encodeHeader(last.Epoch))
	if err != nil {
		return Summary{}, err
	}
	c := copier{out: out, blocks: block.NewScanner(stream, journal.MaxBlockBytes), state: replay.NewState()}
	first, err := c.copySnapshot()
	if err != nil {
		return Summary{}, err
	}
	err = c.copyRecords()
	switch {
	case err != nil:
		return Summary{}, err
	case c.state.Position != last:
		return Summary{}, fmt.Errorf("its journal has record %v where the cut was at %v", c.state.Position, last)
	case len(c.state.Segments) > 0:
		return Summary{}, errRetained
	}
	summary := summarise(c.state, first.Seq)
	return summary, out.end(summary)
}

// copier applies a cut.Stream while it copies it.
type copier struct {
	out    output
	blocks *block.Scanner
	block  block.Block // the one that is being dealt with
	state  *replay.State
}

// advance copies the current block, if there is one, and reads the next.
func (c *copier) advance() error {
	err := c.out.write(c.block)
	if err != nil {
		return err
	}
	c.block, err = c.blocks.Next()
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, block.ErrShort):
		return errors.New("the node stopped sending")
	case err == nil && c.block.Kind() == cut.KindEnd && len(c.block.Body()) > 0:
		return fmt.Errorf("the node says: %.500s", c.block.Body())
	}
	return err
}

func (c *copier) copySnapshot() (journal.Position, error) {
	err := c.advance()
	if err != nil {
		return journal.Position{}, err
	}
	at, err := cut.ParseStart(c.block)
	for err == nil {
		err = c.advance()
		if err == nil && c.block.Kind() != journal.KindChunk {
			return at, c.state.Loaded(at)
		}
		if err == nil {
			err = c.state.Restore(c.block.Body())
		}
	}
	return at, err
}

func (c *copier) copyRecords() error {
	for c.block.Kind() != cut.KindEnd {
		record, err := journal.ParseRecord(c.block)
		if err != nil {
			return err
		}
		err = c.state.Apply(record, nil)
		if err != nil {
			return err
		}
		err = c.advance()
		if err != nil {
			return err
		}
	}
	return nil
}
