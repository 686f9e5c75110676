// Package tracktest keeps a track in memory, as the recorder keeps it on disk.
package tracktest

import (
	"io/fs"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
)

// Track has each chunk in a segment of its own.
type Track struct {
	Segments [][]byte // a nil one has expired
	Reads    int

	index    fleet.TrackIndex
	appender track.Appender
}

// Append stores some encoded points.
func (t *Track) Append(encoded []byte) error {
	chunk, err := t.appender.Append(&t.index, encoded, uint64(len(t.Segments)), 0)
	t.Segments = append(t.Segments, append([]byte(nil), chunk...))
	return err
}

// Stored returns the track as it is now. It cannot be repaired.
func (t *Track) Stored() track.Stored {
	return track.Stored{
		Index:  fleet.TrackIndex{Roots: append([]fleet.Subtree(nil), t.index.Roots...)},
		Repair: func(fleet.Subtree) error { return nil },
		Read: func(tree fleet.Subtree) ([]byte, error) {
			t.Reads++
			if t.Segments[tree.Segment] == nil {
				return nil, fs.ErrNotExist
			}
			return t.Segments[tree.Segment], nil
		},
	}
}
