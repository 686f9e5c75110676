package app

import (
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/host"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// ErrTermOver is the error from a Term whose node has stopped leading. The
// transaction may or may not have taken effect.
var ErrTermOver = node.ErrTermOver

// Term lets an Extension run transactions on its own node, with no message, for as
// long as that leads. It is for an app that serves a protocol of its own.
//
// Any goroutine may call its methods. Their functions run as handlers do, one at a
// time on the node's goroutine, and so must not block. Each method returns once all
// that its function saw is stable, and can be read with ReadSegment.
type Term struct {
	host  *host.Host
	epoch uint64
}

// Term returns that which began in an epoch, as WhileLeading gives it.
func (s Self) Term(epoch uint64) Term { return Term{s.host, epoch} }

// Transact commits all that work does, or undoes it and returns its error.
func (t Term) Transact(work func(*Tx) error) error { return t.do(node.Job{}, work) }

// View is Transact for work that only reads. It makes no record, so it is quicker, but on a
// node that has just been deposed it may miss what the new primary has done.
func (t Term) View(work func(*Tx) error) error { return t.do(node.Job{ReadOnly: true}, work) }

// Sync returns once this node has fsynced every transaction so far.
func (t Term) Sync() error {
	return t.do(node.Job{ReadOnly: true, Synced: true}, func(*Tx) error { return nil })
}

func (t Term) do(job node.Job, work func(*Tx) error) error {
	job.Term, job.Work = t.epoch, func(tx *txn.Tx) error { return work((*Tx)(tx)) }
	return t.host.Do(job)
}

// ReadSegment fills p from a retained segment. It reads the disk, so no handler may call
// it. Soon after the segment is dropped, its error is fs.ErrNotExist.
func (t Term) ReadSegment(s Segment, p []byte, offset int64) error {
	return t.host.Retained().ReadAt(retained.ID(s), p, offset)
}

// Segment names a retained segment: a file that only grows, for state that is too large
// for memory. It changes with its transaction, and both nodes have the same bytes.
// The numbers are the app's to choose, and make the file's name.
type Segment struct{ Stream, First uint64 }

// Extend adds a copy of some bytes to a segment, which it makes if there is none.
func (tx *Tx) Extend(s Segment, data []byte) {
	if len(data) > 0 {
		txn.Retain((*txn.Tx)(tx), retained.ID(s), data)
	}
}

// Drop deletes a segment, if there is one. Its name must not be used again.
func (tx *Tx) Drop(s Segment) { txn.Retain((*txn.Tx)(tx), retained.ID(s), nil) }

// String returns the name of the segment's file.
func (s Segment) String() string { return retained.ID(s).String() }
