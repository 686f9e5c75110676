package app

import (
	"context"

	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/host"
	"github.com/tandem-platform/tandem/runtime/internal/session"
	"github.com/tandem-platform/tandem/runtime/internal/storage"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// ErrTermOver is the error from a [Term] whose node has stopped being the primary. The transaction may
// or may not have taken effect.
var ErrTermOver = session.ErrNotLeading

// Term is one unbroken period in which a node is the primary. Through it, an [Extension] can run
// transactions directly on its own node, without sending a message. It is for an app that serves a
// protocol of its own.
//
// Any goroutine may call its methods. The functions given to them run as handlers do, one at a time on
// the node's goroutine, and so must not block. Each method returns once every change that its function
// saw is stable, which means that a failover cannot lose it, and can be read with [Term.ReadSegment].
type Term struct {
	host  *host.Host
	epoch uint64
}

// Term returns the term that began in the given epoch. Pass the epoch that WhileLeading gave to its
// work function.
func (s Self) Term(epoch uint64) Term { return Term{s.host, epoch} }

// Transact runs work as a transaction. If work returns an error, Transact undoes its changes and
// returns that error.
func (t Term) Transact(work func(*Tx) error) error { return t.do(session.Job{}, work) }

// View is like [Term.Transact], for work that only reads. It replicates nothing, so it is quicker, but
// on a node that has just been replaced as primary it may miss the new primary's changes.
func (t Term) View(work func(*Tx) error) error { return t.do(session.Job{ReadOnly: true}, work) }

// Sync returns once this node has fsynced every transaction so far.
func (t Term) Sync() error {
	return t.do(session.Job{ReadOnly: true, Synced: true}, func(*Tx) error { return nil })
}

func (t Term) do(job session.Job, work func(*Tx) error) error {
	job.Epoch, job.Work = t.epoch, func(tx *txn.Tx) error { return work((*Tx)(tx)) }
	return t.host.Do(job)
}

// ReadSegment fills p from a retained segment, starting at offset. It reads the disk, so a handler must
// not call it. Soon after the segment is dropped, ReadSegment returns fs.ErrNotExist.
func (t Term) ReadSegment(s Segment, p []byte, offset int64) error {
	return t.host.Retained().ReadAt(retained.ID(s), p, offset)
}

// Errors from [Term.RepairSegment].
var (
	// ErrNoSoundCopy says that a segment is damaged, and that the node has no peer, or the peer's copy cannot mend it.
	ErrNoSoundCopy = storage.ErrNoSoundCopy
	// ErrPeerAway says that a segment is damaged, and will be repaired if the peer comes back with a sound copy.
	ErrPeerAway = storage.ErrPeerAway
)

// RepairSegment checks a segment against its checksum, and repairs it from the peer if it is damaged. Call it
// when [Term.ReadSegment] fails, or gives bytes that fail a check of your own; if it returns nil, read again.
// It returns fs.ErrNotExist for a segment that has been dropped. If ctx ends first, the repair goes on.
func (t Term) RepairSegment(ctx context.Context, s Segment) error {
	return t.host.RepairSegment(ctx, retained.ID(s))
}

// DamagedSegments returns the segments in which the node has found damage, and has not repaired it.
func (t Term) DamagedSegments(ctx context.Context) ([]Segment, error) {
	ids, err := t.host.DamagedSegments(ctx)
	var segments []Segment
	for _, id := range ids {
		segments = append(segments, Segment(id))
	}
	return segments, err
}

// Segment names a retained segment: an append-only file, for data that is too large for memory. An
// append is part of its transaction, so it is replicated or undone with the rest, and both nodes have
// the same bytes. The app chooses the two numbers, which make up the file's name.
type Segment struct{ Stream, First uint64 }

// Extend appends a copy of data to a segment, and creates the segment if it does not exist.
func (tx *Tx) Extend(s Segment, data []byte) {
	if len(data) > 0 {
		txn.Retain((*txn.Tx)(tx), retained.ID(s), data)
	}
}

// Drop deletes a segment, if it exists. The segment's name must not be used again.
func (tx *Tx) Drop(s Segment) { txn.Retain((*txn.Tx)(tx), retained.ID(s), nil) }

// String returns the name of the segment's file.
func (s Segment) String() string { return retained.ID(s).String() }
