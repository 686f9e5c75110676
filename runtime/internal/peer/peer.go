// Package peer replicates records between the two nodes of a pair.
//
// A leader has a Sender, which sends its records to the backup and reads the backup's
// acks. A node that does not lead runs a Follower, which dials the leader and applies what
// comes. A follower that is too far behind first gets a state transfer: a snapshot, made as
// it is sent, with the new records between its chunks. If the link is cut, that goes on from
// where it was. Either node may also ask the other for pieces of retained segments.
//
// Package replica decides who may follow, and what is stable. This package does its talking.
package peer

import (
	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// Log is the node's own records, and the state that they give.
type Log interface {
	Last() journal.Position
	Schema() string
	Segments() Segments
}

// Source is the Log of a leader.
type Source interface {
	Log
	// CountMismatch counts a backup whose state has differed.
	CountMismatch()
}

// Sink is the Log of a follower.
type Sink interface {
	Log
	// CanRead returns an error unless the app can read data that was written under a schema.
	CanRead(schema string) error
	Progress() replica.Progress
	// Sound reports whether the data is all there, with no damage that could be repaired.
	Sound() bool
	// Backlogged reports whether so much waits for the disk that no more may be applied.
	Backlogged() bool
	// Follow begins to take a leader's records, after base. With transfer, it first empties the state and returns an Install.
	Follow(base journal.Position, transfer bool) Install
	// Apply applies a record and appends it. After an error the state is not fit for use.
	Apply(record journal.Record, encoded block.Block) error
	// Unfollow gives up whatever waits for word from the leader.
	Unfollow()
}

// Install takes a state transfer.
type Install interface {
	Add(chunk block.Block) error
	// End follows the last chunk.
	End()
	// Stored reports whether the new state is on disk. Its retained segments may be yet to come.
	Stored() bool
}

// Divergence is the error of a backup whose state is not its primary's.
type Divergence struct{ cause error }

func (d *Divergence) Error() string {
	return "this replica differs from its primary: " + d.cause.Error()
}

// Decline answers an offer with what this node holds, and hangs up.
func Decline(l *link.Link, mine replica.Holdings) {
	l.Out = decline(mine).appendTo(l.Out)
	l.Close()
}
