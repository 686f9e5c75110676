package engine

import (
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

// RunLocal runs a transaction that comes from the node's own process, in the batch under way.
func (e *Engine) RunLocal(work func(*txn.Tx) error, readOnly bool) error {
	defer e.countWork()
	start := len(e.record)
	_, err := e.transact(&txn.Handler{Query: readOnly, Handle: func(tx *txn.Tx, _ []byte) error { return work(tx) }}, nil)
	if stack := stackOf(err); stack != "" {
		e.Complain("a local transaction panicked", "cause", describe(err), "stack", stack)
	} else if err == nil && !readOnly {
		e.blame(start, cause.Origin{Kind: cause.Local}, transport.Message{})
		e.wanted = true
		e.Counters.Processed++
	}
	return err
}
