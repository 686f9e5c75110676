package request

import (
	"iter"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// WindowSize is how many calls are prefetched for at once.
const WindowSize = store.Places

// Prefetched prefetches for a window of requests, and yields each with the Dispatcher that is to answer it.
// The window is one request of any kind, or up to WindowSize with the verb Deliver.
func (d Dispatcher) Prefetched(channel *engine.Channel, window []frame.Request) iter.Seq2[Dispatcher, *frame.Request] {
	return func(yield func(Dispatcher, *frame.Request) bool) {
		if len(window) == 1 { // its waits have no others to overlap
			yield(d, &window[0])
			return
		}
		calls := make([]engine.Call, 0, WindowSize)
		for i := range window {
			calls = append(calls, callOf(&window[i]))
		}
		d.Engine.PrefetchFor(channel, calls)
		defer d.Engine.EndPrefetch()
		for i := range window {
			d.place = i + 1
			if !yield(d, &window[i]) {
				return
			}
		}
	}
}

func callOf(q *frame.Request) engine.Call {
	return engine.Call{Key: q.Key, Serial: q.Serial, Type: q.Message.Type, Payload: q.Message.Payload}
}
