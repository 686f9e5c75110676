package client

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/journal/spool"
)

const (
	releaseInterval = time.Second
	diskRetryDelay  = 100 * time.Millisecond
)

// store writes messages as they come, and frees the space of acked ones, until ctx ends.
// An entry is whatever has gathered during the last fsync.
func (s *spooler) store(ctx context.Context) {
	ticker := time.NewTicker(releaseInterval)
	defer ticker.Stop()
	var entry spool.Entry // it is empty once it is written
	for {
		due := false
		select {
		case <-s.work:
		case <-ticker.C:
			due = true
		case <-ctx.Done():
			return
		}
		var releaseErr error
		if s.shouldRelease(due) {
			releaseErr = s.release()
		}
		err := cmp.Or(s.write(&entry), releaseErr)
		s.noteDisk(err)
		if err != nil {
			_ = pace.Sleep(ctx, diskRetryDelay) // the select finds that ctx has ended
			s.work.Notify()
		}
	}
}

func (s *spooler) shouldRelease(due bool) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.released < s.delivery.Acked && (due || s.wantsRoom || s.diskErr != nil)
}

// release records the delivery on disk, and frees what it can.
func (s *spooler) release() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	delivery := s.delivered()
	err := s.log.Release(delivery)
	used := s.log.Bytes()
	s.update(func() {
		s.usedBytes = used
		s.wantsRoom = false
		if err == nil {
			s.released = delivery.Acked
		}
	})
	return err
}

// write appends the entry that failed last time, or else the pending messages.
func (s *spooler) write(entry *spool.Entry) error {
	if len(entry.Messages) == 0 {
		s.takePending(entry)
	}
	if len(entry.Messages) == 0 {
		return nil
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	err := s.log.Append(*entry)
	if err != nil {
		return err
	}
	entry.Messages = entry.Messages[:0]
	used := s.log.Bytes()
	s.update(func() {
		s.stored = entry.Last
		s.usedBytes = used
		s.writingBytes = 0
		if len(s.pending) > 0 {
			s.work.Notify()
		}
	})
	return nil
}

func (s *spooler) takePending(entry *spool.Entry) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.pending) == 0 {
		return
	}
	spare := entry.Messages
	*entry = spool.Entry{Run: s.run, First: s.stored + 1, Last: s.last, Messages: s.pending}
	s.pending = spare
	s.writingBytes = int64(len(entry.Messages) + spool.EntryOverhead)
	s.changed.Broadcast()
}

// noteDisk records whether the disk works, and logs a change.
func (s *spooler) noteDisk(err error) {
	if err != nil {
		err = fmt.Errorf("the spool cannot be written: %w", err)
	}
	s.mutex.Lock()
	before := s.diskErr
	s.diskErr = err
	s.mutex.Unlock()
	switch {
	case err != nil && before == nil:
		s.changed.Broadcast()
		s.logger.Error("no message is taken until the spool's disk works", "error", err)
	case err == nil && before != nil:
		s.logger.Info("the spool's disk works again", "spool", s.log.Dir())
	}
}
