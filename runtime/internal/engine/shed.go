package engine

import (
	"iter"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport/shard"
)

// shedding is the task of deleting the rows and timers that other shards now
// have. Remembered replies are left to expire.
type shedding struct {
	engine *Engine
	resume func() (struct{}, bool)
	end    func()
}

func (e *Engine) newShedding(target shard.Place) *shedding {
	s, kept := &shedding{engine: e}, target.Partitions()
	if target.Index < target.Count {
		kept.Add(shard.Keyless)
	}
	s.resume, s.end = iter.Pull(func(yield func(struct{}) bool) {
		pause, timers := func() bool { return yield(struct{}{}) }, &e.binding.State.Builtin.Timers
		more := scanAll(func(from uint64) uint64 {
			return timers.Scan(from, scanSlots, func(key string, _ builtin.Schedule) {
				if !kept.Has(e.timerPartition(key)) {
					timers.Cancel([]byte(key))
				}
			})
		}, pause)
		for _, f := range e.rootFields(model.Partitioned) {
			more = more && e.root().Shed(f.ID, e.keysIn(&kept, f), pause)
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
