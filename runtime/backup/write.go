package backup

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// Write writes a backup of the node's data folder dir, up to its last stable record. The backup has all
// the retained history, unless from gives the earliest moment that is wanted: a record's sequence
// number, a time, an age such as 90m, or "now".
//
// Write replays everything that it copies, so if it succeeds, the backup can be restored.
func Write(ctx context.Context, w io.Writer, dir, from string) (Summary, error) {
	folder, err := replay.Open(journal.ReadOnly{}, dir)
	if err != nil {
		return Summary{}, err
	}
	defer folder.Close()
	folder.Interrupted = ctx.Err
	if err := folder.Settle(ctx); err != nil {
		return Summary{}, err
	}
	snapshot, err := chooseSnapshot(folder, from)
	if err != nil {
		return Summary{}, err
	}
	return pack(w, folder, folder.Snapshots[slices.Index(folder.Snapshots, snapshot):])
}

func chooseSnapshot(folder *replay.Folder, from string) (journal.File, error) {
	if folder.End() == 0 {
		return journal.File{}, errors.New(folder.Retained())
	}
	moment, err := replay.ParseMoment(from, time.Now())
	if err != nil || moment.IsZero() {
		return folder.Snapshots[0], err
	}
	seq, err := folder.Find(moment)
	if errors.Is(err, replay.ErrNotRetained) {
		return folder.Snapshots[0], nil // the summary says how far back that is
	}
	snapshot, _ := folder.SnapshotBefore(seq)
	return snapshot, err
}

// Create is like [Write], and writes the backup to a new file that only its owner can read. The file
// appears only once it is complete and on disk, and never replaces an existing file.
func Create(ctx context.Context, file, dir, from string) (Summary, error) {
	return create(file, func(w io.Writer) (Summary, error) { return Write(ctx, w, dir, from) })
}
