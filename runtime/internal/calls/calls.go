// Package calls makes the blocking calls that a node's replica asks for, to the witness and the disk.
package calls

import (
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/storage"
)

// Runner makes them one at a time, on one worker.
type Runner struct {
	env     *env.Env
	replica *replica.Replica
	worker  *env.Worker
	witness register.Register
	files   storage.Config
	asides  *storage.Asides
}

// NewRunner gives a node with no witness a register in memory.
func NewRunner(e *env.Env, r *replica.Replica, witness register.Register, files storage.Config, asides *storage.Asides) *Runner {
	if witness == nil {
		witness = new(register.Memory)
	}
	return &Runner{env: e, replica: r, worker: e.NewWorker("witness"), witness: witness, files: files, asides: asides}
}

// Advance starts the call that the replica wants next, if there is one.
func (c *Runner) Advance() {
	if kind, ok := c.replica.Calls.Next(); ok {
		c.start(c.replica.Calls.Start(kind))
	}
}

// start is apart from Advance, which would otherwise allocate at every step.
func (c *Runner) start(call replica.Call) {
	switch call.Kind {
	case replica.Read:
		c.callWitness(c.witness.Read)
	case replica.Swap:
		c.callWitness(func() (register.Value, error) { return c.witness.Swap(call.Old, call.Next) })
	case replica.Store:
		c.worker.Start(func() error { return c.files.WriteFolder(call.Folder) }, c.endDiskCall)
	case replica.SetAside:
		c.setAside(call.Tail)
	}
}

func (c *Runner) callWitness(call func() (register.Value, error)) {
	var value register.Value
	c.worker.Start(func() (err error) {
		value, err = call()
		return err
	}, func(err error) {
		if err != nil {
			c.replica.Calls.Failed(err)
		} else {
			c.replica.Calls.Observed(value)
		}
	})
}

func (c *Runner) setAside(tail replica.Tail) {
	cluster := c.replica.Folder().Cluster
	log := c.env.Log
	var dir string
	c.worker.Start(func() (err error) {
		dir, err = c.asides.Write(tail, cluster)
		return err
	}, func(err error) {
		switch {
		case err != nil:
			err = fmt.Errorf("setting aside the records after %d: %w", tail.After, err)
		case tail.Unacked:
			log.Info("the last records were never acked, and the leader lacks them; they are set aside", "after", tail.After, "last", tail.Last.Seq, "dir", dir)
		case tail.After >= tail.Last.Seq:
			log.Warn("the damaged journal may have gone further than the leader's, so it has been set aside", "after", tail.After, "dir", dir)
			c.asides.Note(dir)
		default:
			log.Error("records that may have been acked are about to be given up, and have been set aside", "after", tail.After, "last", tail.Last.Seq, "dir", dir)
			c.asides.Note(dir)
		}
		c.endDiskCall(err)
	})
}

func (c *Runner) endDiskCall(err error) {
	if err != nil {
		c.env.Fail(err)
	} else {
		c.replica.Calls.Done()
	}
}
