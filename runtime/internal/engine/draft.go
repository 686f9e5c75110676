package engine

import (
	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

// Draft is the record of the batch under way. Each transaction adds its operations.
type Draft struct {
	store     *store.Store
	ops       []byte // after the room for the record's header
	causes    cause.Writer
	requester frame.Requester // of the handlers that are running
	spare     []byte          // the last record sealed
	wanted    bool            // it must be sealed, even if it is empty
}

func (d *Draft) begin() {
	d.ops = journal.BeginRecord(d.ops)
	d.wanted = false
	d.causes.Reset(len(d.ops))
}

// Want makes the batch yield a record even if nothing else does. Once that
// record is stable, this node is known to have led after the call.
func (d *Draft) Want() { d.wanted = true }

// CommitBuiltin ends a transaction on the runtime's own tables. It is in the same
// record as the handler's transaction that it goes with, so both last or neither does.
func (d *Draft) CommitBuiltin() {
	if !d.store.Changed() {
		return
	}
	if err := d.Commit(nil); err != nil {
		panic(err) // these are small, and have no unique index
	}
	d.wanted = true
}

// Commit ends a transaction that no handler runs. It undoes the changes if failure is
// not nil or they cannot be recorded, and returns why.
func (d *Draft) Commit(failure error) error {
	start := len(d.ops)
	if failure == nil {
		d.ops, failure = d.store.AppendChanges(d.ops, start+txn.MaxBytes)
	}
	if failure != nil {
		d.rollBack(start)
		return failure
	}
	d.store.Commit()
	return nil
}

func (d *Draft) rollBack(start int) {
	d.store.RollBack()
	d.ops = d.ops[:start]
}

// attribute notes that a message caused all the operations from start on, if there are any.
func (d *Draft) attribute(start int, origin cause.Origin, m transport.Message) {
	if len(d.ops) > start {
		origin.Epoch = m.Position.Epoch
		origin.Requester = d.requester
		d.causes.From(origin)
		d.causes.Add(start, len(d.ops), m.Position.Seq, m.Type, m.Payload)
	}
}

func (d *Draft) size() int { return len(d.ops) + len(d.causes.Bytes()) }

// seal returns the finished record, and begins the next. It lets go of a buffer larger than keepBytes.
func (d *Draft) seal(header journal.Record, keepBytes int) block.Block {
	header.Causes = d.causes.Bytes()
	sealed := journal.SealRecord(d.ops, header)
	d.ops, d.spare = d.spare, sealed
	if cap(d.ops) > keepBytes {
		d.ops = nil
	}
	d.begin()
	return sealed
}
