package env

import (
	"cmp"
	"time"

	"github.com/tandem-platform/tandem/journal"
)

// DefaultHistory is what a node keeps unless it is told otherwise.
var DefaultHistory = journal.Retention{Age: 72 * time.Hour, Bytes: 1 << 30}

// Limits are a node's timeouts and the bounds on its queues. Zero means the default.
type Limits struct {
	Timeout      time.Duration // of silence, after which the peer is given up
	SyncInterval time.Duration // between fsyncs that nothing waits for

	RecordBytes   int    // a batch ends when its record passes this
	WindowRecords uint64 // made but not yet stable; past this, intake waits
	BacklogBytes  int    // for each of the disk, the peer and a snapshot; past this, intake waits
	TailBytes     int    // of stable records, kept so that a peer can rejoin without a snapshot
	ScanBytes     int    // of a snapshot, made in one step
	SnapshotBytes int64  // of records, at the least, between snapshots
	SegmentBytes  int64
	PieceBytes    int64 // of a retained segment, asked for at once

	ScrubRest time.Duration // between passes of the scrub, at the least

	History journal.Retention // of what a snapshot has replaced; a negative limit keeps none

	OutboxMemoryBytes int64 // for each channel; past this it spills, and clients wait
	OutboxBytes       int64 // for each channel; past this all intake waits
	OutboxChunkBytes  int

	SiteTimeout     time.Duration // of silence, after which a link between sites is given up
	SiteBundleBytes int           // of records or of a snapshot, compressed together
	SiteHoldBytes   int64         // of journal, kept for a standby that is behind
}

// WithDefaults returns the limits with each zero replaced by its default.
func (l Limits) WithDefaults() Limits {
	return Limits{
		Timeout:           cmp.Or(l.Timeout, 500*time.Millisecond),
		SyncInterval:      cmp.Or(l.SyncInterval, 100*time.Millisecond),
		RecordBytes:       cmp.Or(l.RecordBytes, 256<<10),
		WindowRecords:     cmp.Or(l.WindowRecords, 256),
		BacklogBytes:      cmp.Or(l.BacklogBytes, 32<<20),
		TailBytes:         cmp.Or(l.TailBytes, 2<<20),
		ScanBytes:         cmp.Or(l.ScanBytes, 64<<10),
		SnapshotBytes:     cmp.Or(l.SnapshotBytes, 256<<20),
		SegmentBytes:      l.SegmentBytes,
		PieceBytes:        cmp.Or(l.PieceBytes, 256<<10),
		ScrubRest:         cmp.Or(l.ScrubRest, 10*time.Second),
		History:           journal.Retention{Age: cmp.Or(l.History.Age, DefaultHistory.Age), Bytes: cmp.Or(l.History.Bytes, DefaultHistory.Bytes)},
		OutboxMemoryBytes: cmp.Or(l.OutboxMemoryBytes, 16<<20),
		OutboxBytes:       cmp.Or(l.OutboxBytes, 1<<30),
		OutboxChunkBytes:  cmp.Or(l.OutboxChunkBytes, 64<<10),
		SiteTimeout:       cmp.Or(l.SiteTimeout, 5*time.Second),
		SiteBundleBytes:   cmp.Or(l.SiteBundleBytes, 256<<10),
		SiteHoldBytes:     cmp.Or(l.SiteHoldBytes, journal.DefaultHoldBytes),
	}
}
