package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/cut"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

const appendBytes = 1 << 20

// unpacker verifies a node's backup while it makes a journal of it.
type unpacker struct {
	*source
	until replay.Moment
	dir   string // the node's folder, or "" to verify only

	epoch uint64
	state *replay.State
	first uint64    // the record that the first snapshot follows
	began time.Time // of the earliest state

	journal *journal.Journal
	pending []byte   // records that are yet to be appended
	kept    *Summary // of the journal's end, once the backup has gone past that
}

// unpack starts at the header, and leaves the source at the end block.
func (u *unpacker) unpack(ctx context.Context) (summary Summary, err error) {
	defer func() {
		if u.journal != nil {
			err = cmp.Or(err, u.journal.Close())
		}
	}()
	u.epoch, err = parseHeader(u.block)
	if err != nil {
		return summary, fmt.Errorf("%s: %w", u.name, err)
	}
	if err := u.readHistory(ctx); err != nil {
		return summary, err
	}
	if summary, err = u.readEnd(); err != nil {
		return summary, err
	}
	return summary, u.sync()
}

// readHistory takes the snapshots and records between the header and the end block.
func (u *unpacker) readHistory(ctx context.Context) error {
	err := u.advance(ctx)
	for err == nil && (u.state == nil || u.block.Kind() != kindEnd) {
		if u.state != nil && u.block.Kind() == journal.KindRecord {
			err = u.readRecord(ctx)
		} else {
			err = u.readSnapshot(ctx)
		}
	}
	return err
}

// stores reports whether what is being read goes into the journal.
func (u *unpacker) stores() bool { return u.dir != "" && u.kept == nil }

func (u *unpacker) sync() error {
	if u.journal == nil {
		return nil
	}
	if err := u.journal.Append(u.pending); err != nil {
		return err
	}
	u.pending = u.pending[:0]
	_, err := u.journal.Sync()
	return err
}

func (u *unpacker) readSnapshot(ctx context.Context) error {
	at, err := cut.ParseStart(u.block)
	switch {
	case err != nil:
		return u.damage(err)
	case u.state == nil:
		u.first = at.Seq
		if u.stores() {
			options := journal.Options{FS: vfs.OS{}, Dir: datadir.Journal(u.dir), Alone: true, Retention: journal.Retention{All: true}}
			u.journal, err = journal.BeginGeneration(options, at)
		}
	case at != u.state.Position:
		return u.damage(fmt.Errorf("a snapshot at %v follows record %v", at, u.state.Position))
	default:
		err = u.sync()
	}
	if err != nil {
		return err
	} else if !u.stores() {
		return u.readChunks(ctx, at, func([]byte) error { return nil })
	}
	snapshot, err := u.journal.BeginSnapshot(at)
	if err != nil {
		return err
	}
	if err := u.readChunks(ctx, at, snapshot.Write); err != nil {
		snapshot.Abort()
		return err
	}
	return snapshot.Commit()
}

func (u *unpacker) readChunks(ctx context.Context, at journal.Position, store func(chunk []byte) error) error {
	u.state = replay.NewState()
	err := u.advance(ctx)
	for err == nil && u.block.Kind() == journal.KindChunk {
		err = cmp.Or(u.damage(u.state.Restore(u.block.Body())), store(u.block), u.advance(ctx))
	}
	if err != nil {
		return err
	}
	if at.Seq == u.first {
		u.began = u.state.Time
	}
	return u.damage(u.state.Loaded(at))
}

func (u *unpacker) readRecord(ctx context.Context) error {
	record, err := journal.ParseRecord(u.block)
	if err != nil {
		return u.damage(err)
	} else if record.Seq == 1 {
		u.began = record.Time()
	}
	if u.kept == nil && !u.until.Includes(record.Seq, record.Time()) {
		u.kept = new(summarise(u.state, u.first))
	}
	if err := u.state.Apply(record, nil); err != nil {
		return u.damage(err)
	}
	if u.stores() {
		u.pending = append(u.pending, u.block...)
	}
	if len(u.pending) >= appendBytes {
		u.pending, err = u.pending[:0], u.journal.Append(u.pending)
	}
	return cmp.Or(err, u.advance(ctx))
}

func (u *unpacker) readEnd() (Summary, error) {
	end := summarise(u.state, u.first)
	if !bytes.Equal(u.block, encodeEnd(end, u.checksum.Sum64())) || end.Record == 0 {
		return end, u.damage(errors.New("its checksum or its state's hash is not that of what was backed up"))
	}
	if !u.until.Includes(end.First, u.began) || u.until.BySeq && u.until.Seq > end.Record {
		return end, fmt.Errorf("%s does not have %v; it has the state from record %d (%s) to record %d (%s)",
			u.name, u.until, end.First, u.began.Format(time.RFC3339Nano), end.Record, end.Time.Format(time.RFC3339Nano))
	}
	return *cmp.Or(u.kept, &end), nil
}
