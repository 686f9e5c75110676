package server

import (
	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/runtime/app"
)

// newMetrics returns the totals that each node has at its --admin port.
func newMetrics() *app.Metrics {
	m := new(app.Metrics)
	m.Gauge("tandemq_queues", "Queues.", func(tx *app.Tx) float64 { return float64(ledger.State(tx).Queues().Len()) })
	m.Gauge("tandemq_waiting_messages", "Messages that wait for a consumer, in all queues.", queue.Total(func(s queue.Stats) uint64 { return s.Waiting }))
	m.Gauge("tandemq_stored_bytes", "Bytes of segments, in all queues.", queue.Total(func(s queue.Stats) uint64 { return uint64(s.Bytes) }))
	return m
}
