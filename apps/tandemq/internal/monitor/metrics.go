package monitor

import (
	"net/http"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/internal/promtext"
)

var queueMetrics = []struct {
	name string
	kind promtext.Kind
	help string
	of   func(*info) float64
}{
	{"waiting_messages", promtext.Gauge, "Messages that wait for a consumer.", func(i *info) float64 { return float64(i.Waiting) }},
	{"in_flight_messages", promtext.Gauge, "Messages that consumers have, and have yet to delete.", func(i *info) float64 { return float64(i.InFlight) }},
	{"delayed_messages", promtext.Gauge, "Messages whose delay has not run out.", func(i *info) float64 { return float64(i.Delayed) }},
	{"waiters", promtext.Gauge, "Consumers that wait for a message.", func(i *info) float64 { return float64(i.Waiters) }},
	{"oldest_age_seconds", promtext.Gauge, "The age of the oldest message that no consumer has deleted.", func(i *info) float64 { return i.OldestSeconds }},
	{"stored_bytes", promtext.Gauge, "Bytes of segments.", func(i *info) float64 { return float64(i.Bytes) }},
	{"uploads_total", promtext.Counter, "Messages stored.", func(i *info) float64 { return float64(i.Next - 1) }},
	{"downloads_total", promtext.Counter, "Messages given to readers and consumers by this primary.", func(i *info) float64 { return float64(i.Downloads) }},
}

func (m *monitor) metrics(w http.ResponseWriter, _ *http.Request) error {
	all, err := m.survey()
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", promtext.ContentType)
	var page promtext.Page
	flush := func() {
		_, _ = w.Write(page.Text) // there is nobody left to tell
		page.Text = page.Text[:0]
	}
	for _, metric := range queueMetrics {
		page.Begin(metric.kind, "tandemq_queue_"+metric.name, metric.help)
		for _, i := range all {
			page.Value(metric.of(i), promtext.Label("queue", i.Name))
			flush()
		}
	}
	counts, seconds := m.Store.Waits()
	page.Begin(promtext.Histogram, "tandemq_wait_seconds", "The time from a message's upload to each download.")
	page.Histogram(promtext.NewBuckets(queue.WaitBounds[:]), counts, seconds, "")
	flush()
	return nil
}
