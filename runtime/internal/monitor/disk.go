package monitor

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/tandem-platform/tandem/internal/promtext"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/runtime/admin"
)

const (
	// A disk with less than this free counts as full, even before a write fails.
	minFreeBytes = 1 << 20
	// A stalled disk may not tell its free space, and must not hold up a status.
	spaceTimeout = 100 * time.Millisecond
	// A failure is reported for this long after the node has tried again, in case it fails again.
	failureLingers = 2 * time.Second
)

// Disk is what is known of the room on a node's disk, even while there is no node to ask.
type Disk struct {
	Dir string

	failure   atomic.Pointer[diskFailure]
	measuring singleflight.Group
}

type diskFailure struct {
	text  string
	until time.Time
}

// NoteFailure is told why the node has ended, and how soon it will start again.
func (d *Disk) NoteFailure(err error, retryIn time.Duration) {
	if vfs.IsFull(err) {
		d.failure.Store(&diskFailure{err.Error(), time.Now().Add(retryIn + failureLingers)})
	}
}

// recentFailure returns "" unless the node has lately ended for lack of space.
func (d *Disk) recentFailure() string {
	failure := d.failure.Load()
	if failure == nil || time.Now().After(failure.until) {
		return ""
	}
	return failure.text
}

// freeBytes returns nil if the system does not tell in time.
func (d *Disk) freeBytes() *uint64 {
	measured := d.measuring.DoChan("", func() (any, error) {
		free, total, err := vfs.Space(d.Dir)
		if err != nil || total == 0 { // some file systems have no size
			return nil, err
		}
		return &free, nil
	})
	select {
	case result := <-measured:
		free, _ := result.Val.(*uint64)
		return free
	case <-time.After(spaceTimeout):
		return nil
	}
}

// describe adds to what a node has said of its storage.
func (d *Disk) describe(s *admin.Storage) {
	s.DiskFull = cmp.Or(d.recentFailure(), s.DiskFull)
	s.FreeBytes = d.freeBytes()
	if s.DiskFull == "" && s.FreeBytes != nil && *s.FreeBytes < minFreeBytes {
		s.DiskFull = fmt.Sprintf("%s has %d bytes free", d.Dir, *s.FreeBytes)
	}
}

// write takes a copy of what the node has said, which is nothing if it has not answered.
func (d *Disk) write(p *promtext.Page, s admin.Storage) {
	d.describe(&s)
	p.Gauge("tandem_disk_full", "1 if the node's disk has no room for its journal or its snapshot.", oneIf(s.DiskFull != ""))
	if s.FreeBytes != nil {
		p.Gauge("tandem_disk_free_bytes", "Free space on the disk of the node's folder.", float64(*s.FreeBytes))
	}
}
