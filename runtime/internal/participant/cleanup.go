package participant

import (
	"iter"

	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport/shard"
)

// cleanup is the task of deleting the rows, timers, waiters and effects that other shards now
// have. It leaves whatever it held under another shard's key, since that was
// not copied. Remembered replies are left to expire.
type cleanup struct {
	engine *engine.Engine
	resume func() (struct{}, bool)
	end    func()
}

func newCleanup(e *engine.Engine, target shard.Place) *cleanup {
	c := &cleanup{engine: e}
	moved := e.Shard.Place().Partitions().Without(target.Partitions())
	removed := target.Index >= target.Count
	c.resume, c.end = iter.Pull(func(yield func(struct{}) bool) {
		pause := func() bool { return yield(struct{}{}) }
		tables := e.State().Builtin
		more := deleteWhere(tables.Timers.All, func(key string, _ builtin.Schedule) bool { return removed || moved.Has(timerPartition(e, key)) }, pause)
		more = more && deleteWhere(tables.Waiters.All, func(_ string, w builtin.Waiter) bool { return moved.Has(w.Partition) }, pause)
		more = more && deleteWhere(tables.Effects.All, func(_ string, e builtin.Effect) bool { return moved.Has(e.Partition) }, pause)
		visited := 0
		pauseNowAndThen := func() bool {
			visited++
			return visited%scanSlots != 0 || pause()
		}
		for _, f := range e.Shard.Partitioned {
			more = more && e.Shard.Root().Delete(f.ID, keysIn(&moved, f), pauseNowAndThen)
		}
	})
	return c
}

func deleteWhere[V any](table func() store.Handle[string, V], moved func(key string, row V) bool, pause func() bool) bool {
	return scanAll(table, pause, func(key string, row V) {
		if moved(key, row) {
			table().Delete(key)
		}
	})
}

func (c *cleanup) stop() { c.end() }

func (c *cleanup) advance([]byte) (move.Answer, error) {
	for {
		_, more := c.resume()
		err := c.engine.Draft.Commit(nil)
		if err != nil || !more {
			return move.Answer{Done: !more}, err
		}
		c.engine.CountWork()
		if !c.engine.HasRoom() {
			return move.Answer{}, nil
		}
	}
}
