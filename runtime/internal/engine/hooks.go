package engine

import (
	"cmp"
	"fmt"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

// Start readies a new primary, in the batch under way. After an error, the batch must not be sealed.
func (e *Engine) Start() error {
	if e.started {
		return nil
	}
	e.started = true
	e.Shard.load()
	if err := e.Shard.found(e.config.Founding); err != nil {
		return err
	}
	if err := e.Origin.adopt(); err != nil {
		return err
	}
	if err := e.Shard.checkLayout(e.config.Founding.Layout, e.config.Log); err != nil {
		return err
	}
	e.Channels.loadGroups(e.config.Groups, e.config.Log)
	return e.runStartHooks()
}

// runStartHooks does nothing if any node of this cluster ever has.
func (e *Engine) runStartHooks() error {
	builtin := e.binding.State.Builtin
	if builtin.Started() {
		return nil
	}
	start := len(e.Draft.ops)
	_, err := e.transact(new(task), &txn.Handler{Handle: func(tx *txn.Tx, _ []byte) error {
		builtin.SetStarted()
		for _, hook := range e.binding.Start {
			if err := hook(tx); err != nil {
				return err
			}
		}
		return nil
	}})
	if err != nil {
		return fmt.Errorf("the start hook has failed: %s\n%s", txn.Describe(err), stackOf(err))
	}
	e.Draft.attribute(start, cause.Origin{Kind: cause.Start}, transport.Message{})
	return nil
}

// SetRole tells the app's role hooks of a change.
func (e *Engine) SetRole(role admin.Role) {
	if role == cmp.Or(e.role, admin.Waiting) {
		return
	}
	e.role = role
	for _, hook := range e.binding.Role {
		err := e.run(&txn.Handler{Handle: func(*txn.Tx, []byte) error {
			hook(role)
			return nil
		}}, nil)
		if err != nil {
			e.config.Log.Error("a role hook panicked", "role", role, "error", err, "stack", stackOf(err))
		}
	}
}
