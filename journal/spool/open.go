package spool

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/tandem-platform/tandem/internal/vfs"
)

// Open locks the spool in a folder, which it makes if need be, and checks
// every entry. It cuts off a torn tail, and logs that. Any other damage is an
// error that names the file, and leaves the spool as it was.
func Open(dir string, owner Owner, logger *slog.Logger) (*Log, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	err = vfs.OS{}.MakeDir(dir)
	if err != nil {
		return nil, err
	}
	l := &Log{folder: folder(dir)}
	l.lock = flock.New(l.folder.path(lockName))
	locked, err := l.lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("%s is in use by another sender; each needs its own folder", dir)
	}
	err = l.load(owner, logger)
	if err != nil {
		return nil, errors.Join(err, l.closeFiles())
	}
	return l, nil
}

func (l *Log) load(owner Owner, logger *slog.Logger) error {
	err := l.folder.claim(owner)
	if err != nil {
		return err
	}
	err = l.loadProgress()
	if err != nil {
		return err
	}
	found, err := scan(l.folder, l.progress)
	if err != nil {
		return err
	}
	l.segments = found.segments
	l.next = found.next
	l.progress.syncedIndex = min(l.progress.syncedIndex, l.next.index-1)
	err = l.repair(found)
	if err != nil {
		return err
	}
	path := l.folder.segmentPath(l.tail().index)
	switch {
	case found.lostSynced:
		logger.Error("the spool's last entry was fsynced, and its file has been cut short; its messages are lost unless the app has them", "file", path, "from", l.next.seq)
	case found.tornBytes > 0:
		logger.Warn("cut a torn tail off the spool", "file", path, "offset", l.tail().bytes, "bytes", found.tornBytes)
	}
	if l.progress.Acked >= l.next.seq {
		// The lost entry had been delivered, so its sequences must not be used again.
		l.next.seq = l.progress.Acked + 1
		return l.release(l.progress.Delivery, 0)
	}
	return nil
}

func (l *Log) loadProgress() error {
	path := l.folder.path(progressName)
	data, err := vfs.ReadFile(vfs.OS{}, path)
	if err != nil {
		return err
	}
	l.progress, err = decodeProgress(data)
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	l.progressFile, err = os.OpenFile(path, os.O_WRONLY, 0)
	return err
}

// repair makes the files agree with a scan, and makes them durable: after
// kill -9 the last entry may be only in the system's cache.
func (l *Log) repair(found scanned) error {
	err := l.saveProgress(l.progress)
	if err != nil {
		return err
	}
	for _, index := range found.leftovers {
		err = l.folder.removeSegment(index)
		if err != nil {
			return err
		}
	}
	err = l.reopen()
	if err != nil {
		return err
	}
	// A crash came between the entry that filled a segment and the start of the next.
	if l.tail().bytes >= segmentBytes {
		return l.roll()
	}
	return nil
}
