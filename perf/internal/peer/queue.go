package peer

import (
	"context"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/internal/pace"
)

// queue keeps a slow Send from holding up the generator. The deployment's window bounds it.
type queue struct {
	flushed pace.Signal

	// The generator's own, since its last flush.
	burst []byte
	dues  []time.Time

	mutex sync.Mutex
	fixes []byte
}

func newQueue() *queue { return &queue{flushed: pace.NewSignal()} }

func (q *queue) add(fix *workload.Fix, due time.Time) {
	q.burst = appendFix(q.burst, fix)
	q.dues = append(q.dues, due)
}

func (q *queue) flush() {
	q.mutex.Lock()
	q.fixes = append(q.fixes, q.burst...)
	q.mutex.Unlock()
	q.burst = q.burst[:0]
	q.dues = q.dues[:0]
	q.flushed.Notify()
}

// drain sends until ctx ends.
func (q *queue) drain(ctx context.Context, send Send) error {
	var batch []byte
	for q.flushed.Wait(ctx) == nil {
		q.mutex.Lock()
		batch, q.fixes = q.fixes, batch[:0]
		q.mutex.Unlock()
		if len(batch) == 0 {
			continue
		}
		if err := send(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}
