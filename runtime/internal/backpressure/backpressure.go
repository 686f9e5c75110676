// Package backpressure decides which work a leader takes, and says what holds the rest.
// Work that is not taken stays in its connection, and TCP pushes back on its sender.
//
// All work waits while the Pipeline has no room. An outbox that is past a limit holds
// only the work that would add to it (outboxes.go).
package backpressure

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/env"
)

// Pipeline is the state of the records on their way to becoming stable.
type Pipeline struct {
	Unstable       uint64 // how many there are
	DiskBacklogged bool
	PeerBacklogged bool
}

// Obstacle returns what keeps another record from being made or relayed, or "".
func (p Pipeline) Obstacle(limits *env.Limits) string {
	switch {
	case p.DiskBacklogged:
		return "the disk is behind"
	case p.PeerBacklogged:
		return "the backup is behind"
	case p.Unstable >= limits.WindowRecords:
		return "too many records wait for the disk, the backup or the witness"
	}
	return ""
}

const (
	// A wait is ordinary flow control, and is not reported, until it has lasted this long.
	reportAfter = time.Second
	// A refusal is reported for this long after it happens, so that probes see it.
	refusalShown = 5 * time.Second
	// A wait that is not renewed for this long has ended.
	waitShown = 250 * time.Millisecond
)

// wait measures how long some work has been held without a break.
type wait struct {
	waiting bool
	since   time.Duration
}

// lasts notes that the work is held now, and reports whether that is worth reporting.
func (w *wait) lasts(now time.Duration) bool {
	if !w.waiting {
		*w = wait{waiting: true, since: now}
	}
	return now-w.since >= reportAfter
}
