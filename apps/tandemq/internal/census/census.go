// Package census asks the store about many queues at once. Calls that are under
// way together share a batch, and so one wait for the disk or the backup.
package census

import (
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

const maxCallers = 256

// Count is a queue, and its stats.
type Count struct {
	Queue *queue.Queue
	queue.Stats
}

// Take returns all the queues, by name. It leaves out those that are deleted meanwhile.
func Take(store *queue.Store) ([]Count, error) {
	queues := store.All()
	counts := make([]Count, len(queues))
	err := Each(queues, func(i int, q *queue.Queue) error {
		stats, err := q.Stats()
		if errors.Is(err, queue.ErrNoQueue) {
			return nil
		}
		counts[i] = Count{q, stats}
		return err
	})
	return slices.DeleteFunc(counts, func(c Count) bool { return c.Queue == nil }), err
}

// Each visits items concurrently, and returns the first error.
func Each[T any](items []T, visit func(int, T) error) error {
	var callers errgroup.Group
	callers.SetLimit(maxCallers)
	for i, item := range items {
		callers.Go(func() error { return visit(i, item) })
	}
	return callers.Wait()
}
