package delivery

import (
	"context"
	"sync"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport"
)

// inbox gathers the next round while the last is being published, so rounds grow with the load.
type inbox struct {
	mutex           sync.Mutex
	next            *round
	filled, emptied pace.Signal
}

func newInbox(kinds []string) *inbox {
	return &inbox{next: newRound(kinds), filled: pace.NewSignal(), emptied: pace.NewSignal()}
}

func (in *inbox) fill(ctx context.Context, results market.ResultsSubscriber) error {
	for {
		m, err := results.Next(ctx)
		if err != nil {
			return err
		}
		in.mutex.Lock()
		in.next.cluster = results.Cluster()
		in.next.add(m, results.Position())
		in.mutex.Unlock()
		in.filled.Notify()
		for in.isFull() {
			if err := in.emptied.Wait(ctx); err != nil {
				return err
			}
		}
	}
}

func (in *inbox) isFull() bool {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return in.next.isFull()
}

// exchange takes an empty round, and waits for one that is not.
func (in *inbox) exchange(ctx context.Context, r *round) (*round, error) {
	for r.through == (transport.Position{}) {
		if err := in.filled.Wait(ctx); err != nil {
			return nil, err
		}
		in.mutex.Lock()
		r, in.next = in.next, r
		in.mutex.Unlock()
		in.emptied.Notify()
	}
	return r, nil
}
