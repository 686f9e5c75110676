package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

const appendBytes = 1 << 20

// unpacker verifies a backup while it makes a journal of it.
type unpacker struct {
	name    string
	until   replay.Moment
	options journal.Options

	scanner *block.Scanner
	block   block.Block // the one that is being dealt with
	offset  int64       // and where it starts

	header  header
	state   *replay.State
	began   time.Time // of the earliest state
	journal *journal.Journal
	pending []byte   // records that are yet to be appended
	kept    *Summary // of the journal's end, once that has been passed
}

func (u *unpacker) unpack(ctx context.Context, backup io.Reader) (summary Summary, err error) {
	u.scanner, u.state = block.NewScanner(backup, journal.MaxBlockBytes), replay.NewState()
	if err := u.readHeader(); err != nil {
		return summary, fmt.Errorf("%s: %w", u.name, err)
	}
	if u.journal, err = journal.Reseed(u.options, u.header.base); err != nil {
		return summary, err
	}
	defer func() { err = cmp.Or(err, u.journal.Close()) }()
	if err := u.readSnapshot(ctx); err != nil {
		return summary, err
	}
	if err := u.readRecords(ctx); err != nil {
		return summary, err
	}
	if summary, err = u.readEnd(); err != nil {
		return summary, err
	}
	if err := u.journal.Append(u.pending); err != nil {
		return summary, err
	}
	_, err = u.journal.Sync()
	return summary, err
}

func (u *unpacker) damage(cause error) error {
	if cause == nil {
		return nil
	}
	return &journal.Damage{File: u.name, Offset: u.offset, Cause: cause}
}

func (u *unpacker) advance(ctx context.Context) (err error) {
	u.offset = u.scanner.Offset()
	if u.block, err = u.scanner.Next(); errors.Is(err, io.EOF) || errors.Is(err, block.ErrShort) {
		err = errors.New("the backup is cut short")
	}
	return cmp.Or(ctx.Err(), u.damage(err))
}

func (u *unpacker) readHeader() error {
	b, err := u.scanner.Next()
	if errors.Is(err, io.EOF) || errors.Is(err, block.ErrShort) || errors.Is(err, block.ErrChecksum) {
		return fmt.Errorf("%w, or its start is damaged", errNotBackup)
	} else if err != nil {
		return err
	}
	u.header, err = parseHeader(b)
	return err
}

func (u *unpacker) readSnapshot(ctx context.Context) error {
	snapshot, err := u.journal.BeginSnapshot(u.header.base)
	if err != nil {
		return err
	}
	for err = u.advance(ctx); err == nil && u.block.Kind() == journal.KindChunk; {
		err = cmp.Or(u.damage(u.state.Restore(u.block.Body())), snapshot.Write(u.block), u.advance(ctx))
	}
	if err == nil {
		err = u.damage(u.state.Loaded(u.header.base))
	}
	if err != nil {
		snapshot.Abort()
		return err
	}
	u.began = u.state.Time
	return snapshot.Commit()
}

func (u *unpacker) readRecords(ctx context.Context) error {
	for u.block.Kind() != kindEnd {
		record, err := journal.ParseRecord(u.block)
		if err != nil {
			return u.damage(err)
		}
		if record.Seq == 1 {
			u.began = record.Time()
		}
		if err := u.keep(record); err != nil {
			return err
		}
		if err := u.state.Apply(record, nil); err != nil {
			return u.damage(err)
		}
		if err := u.advance(ctx); err != nil {
			return err
		}
	}
	return nil
}

// keep adds a record to the journal, unless it comes after the moment that is wanted.
func (u *unpacker) keep(record journal.Record) (err error) {
	if u.kept == nil && !u.until.Includes(record.Seq, record.Time()) {
		u.kept = new(summarise(u.state, u.header.base.Seq))
	}
	if u.kept != nil {
		return nil
	}
	if len(u.pending) >= appendBytes {
		u.pending, err = u.pending[:0], u.journal.Append(u.pending)
	}
	u.pending = append(u.pending, u.block...)
	return err
}

func (u *unpacker) readEnd() (Summary, error) {
	end := summarise(u.state, u.header.base.Seq)
	if !bytes.Equal(u.block, end.encodeEnd()) || end.Record == 0 {
		return end, u.damage(fmt.Errorf("its state at record %d has hash %d, which is not what was backed up", end.Record, end.Hash))
	}
	u.offset = u.scanner.Offset()
	if _, err := u.scanner.Next(); !errors.Is(err, io.EOF) {
		return end, u.damage(errors.New("something follows the backup's end"))
	}
	if !u.until.Includes(end.First, u.began) || u.until.BySeq && u.until.Seq > end.Record {
		return end, fmt.Errorf("%s does not have %v; it has the state from record %d (%s) to record %d (%s)",
			u.name, u.until, end.First, u.began.Format(time.RFC3339Nano), end.Record, end.Time.Format(time.RFC3339Nano))
	}
	return *cmp.Or(u.kept, &end), nil
}
