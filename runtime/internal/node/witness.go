package node

import (
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// runCalls starts the blocking work that the replica wants done, if there is any.
func (n *Node) runCalls() {
	if kind, ok := n.replica.NextCall(); ok {
		n.startCall(n.replica.StartCall(kind))
	}
	if n.replica.WantsSalvage() {
		n.fail(ErrSalvaging)
	}
}

// startCall is apart from runCalls, which would otherwise allocate at every step.
func (n *Node) startCall(call replica.Call) {
	switch call.Kind {
	case replica.Read:
		n.callWitness(n.world.Witness.Read)
	case replica.Swap:
		n.callWitness(func() (register.Value, error) { return n.world.Witness.Swap(call.Old, call.Next) })
	case replica.Store:
		n.witness.start(func() error { return n.writeFolder(call.Folder) }, n.endDiskCall)
	case replica.SetAside:
		n.startSettingAside(call.Tail)
	}
}

func (n *Node) callWitness(call func() (register.Value, error)) {
	var value register.Value
	n.witness.start(func() (err error) {
		value, err = call()
		return err
	}, func(err error) {
		if err != nil {
			n.replica.CallFailed(err)
		} else {
			n.replica.Observed(value)
		}
	})
}

func (n *Node) endDiskCall(err error) {
	if err != nil {
		n.fail(err)
	} else {
		n.replica.Done()
	}
}
