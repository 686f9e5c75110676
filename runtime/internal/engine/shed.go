package engine

import (
	"iter"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport/shard"
)

// shedding is the task of deleting the rows and timers that other shards now
// have. It leaves whatever it held under another shard's key, since that was
// not copied. Remembered replies are left to expire.
type shedding struct {
	engine *Engine
	resume func() (struct{}, bool)
	end    func()
}

func (e *Engine) newShedding(target shard.Place) *shedding {
	s := &shedding{engine: e}
	moved := e.place.Place.Partitions().Without(target.Partitions())
	removed := target.Index >= target.Count
	s.resume, s.end = iter.Pull(func(yield func(struct{}) bool) {
		pause, timers := func() bool { return yield(struct{}{}) }, &e.binding.State.Builtin.Timers
		more := scanAll(func(from uint64) uint64 {
			return timers.Scan(from, scanSlots, func(key string, _ builtin.Schedule) {
				if removed || moved.Has(e.timerPartition(key)) {
					timers.Cancel([]byte(key))
				}
			})
		}, pause)
		for _, f := range e.rootFields(model.Partitioned) {
			more = more && e.root().Shed(f.ID, e.keysIn(&moved, f), pause)
		}
	})
	return s
}

func (s *shedding) stop() { s.end() }

func (s *shedding) advance([]byte) (move.Answer, error) {
	for {
		_, more := s.resume()
		if err := s.engine.commitMoved(nil); err != nil || !more {
			return move.Answer{Done: !more}, err
		} else if s.engine.countWork(); s.engine.ended {
			return move.Answer{}, nil
		}
	}
}
