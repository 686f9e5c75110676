package backup

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
)

var errCutShort = errors.New("the backup is cut short")

// source is a backup that is being read.
type source struct {
	name     string
	scanner  *block.Scanner
	block    block.Block    // the one that is being dealt with
	offset   int64          // where it starts
	passed   io.Writer      // takes each block once it has been dealt with
	checksum *xxhash.Digest // of all before the block, unless the source is a node's stream
}

// openSource reads a backup's first block.
func openSource(backup io.Reader, name string) (*source, error) {
	s := &source{name: name, scanner: block.NewScanner(backup, journal.MaxBlockBytes), checksum: xxhash.New()}
	s.passed = s.checksum
	first, err := s.scanner.Next()
	if errors.Is(err, io.EOF) || errors.Is(err, block.ErrShort) || errors.Is(err, block.ErrChecksum) {
		err = fmt.Errorf("%w, or its start is damaged", errNotBackup)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	s.block = first
	return s, nil
}

func (s *source) advance(ctx context.Context) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if _, err := s.passed.Write(s.block); err != nil {
		return err
	}
	s.offset = s.scanner.Offset()
	s.block, err = s.scanner.Next()
	if errors.Is(err, io.EOF) || errors.Is(err, block.ErrShort) {
		err = errCutShort
	}
	return s.damage(err)
}

// finish checks that the block is the last.
func (s *source) finish() error {
	s.offset = s.scanner.Offset()
	if _, err := s.scanner.Next(); !errors.Is(err, io.EOF) {
		return s.damage(errors.New("something follows the backup's end"))
	}
	return nil
}

// damage blames the block for an error, if there is one.
func (s *source) damage(cause error) error {
	if cause == nil {
		return nil
	}
	return &journal.Damage{File: s.name, Offset: s.offset, Cause: cause}
}
