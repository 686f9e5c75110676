package monitor

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

var queueMetrics = []struct {
	name, kind, help string
	of               func(*info) float64
}{
	{"waiting_messages", "gauge", "Messages that wait for a consumer.", func(i *info) float64 { return float64(i.Waiting) }},
	{"in_flight_messages", "gauge", "Messages that consumers have, and have yet to delete.", func(i *info) float64 { return float64(i.InFlight) }},
	{"delayed_messages", "gauge", "Messages whose delay has not run out.", func(i *info) float64 { return float64(i.Delayed) }},
	{"waiters", "gauge", "Consumers that wait for a message.", func(i *info) float64 { return float64(i.Waiters) }},
	{"oldest_age_seconds", "gauge", "The age of the oldest message that no consumer has deleted.", func(i *info) float64 { return i.OldestSeconds }},
	{"stored_bytes", "gauge", "Bytes of segments.", func(i *info) float64 { return float64(i.Bytes) }},
	{"uploads_total", "counter", "Messages stored.", func(i *info) float64 { return float64(i.Next - 1) }},
	{"downloads_total", "counter", "Messages given to readers and consumers by this primary.", func(i *info) float64 { return float64(i.Downloads) }},
}

func (m *monitor) metrics(w http.ResponseWriter, _ *http.Request) error {
	all, err := m.survey()
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	out := bufio.NewWriter(w)
	for _, metric := range queueMetrics {
		name := "tandemq_queue_" + metric.name
		fmt.Fprintf(out, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, metric.help, metric.kind)
		for i := range all {
			label := strings.ReplaceAll(all[i].Name, `"`, `\"`) // a name has no backslash or new line
			fmt.Fprintf(out, "%s{queue=\"%s\"} %s\n", name, label, strconv.FormatFloat(metric.of(&all[i]), 'f', -1, 64))
		}
	}
	writeWaits(out, m.Store.Waits())
	_ = out.Flush() // there is nobody left to tell
	return nil
}

func writeWaits(out io.Writer, waits *queue.Waits) {
	const name = "tandemq_wait_seconds"
	fmt.Fprintf(out, "# HELP %s The time from a message's upload to each download.\n# TYPE %[1]s histogram\n", name)
	var count uint64
	for i := range waits.Buckets {
		bound := "+Inf"
		if count += waits.Buckets[i].Load(); i < len(queue.WaitBounds) {
			bound = fmt.Sprint(queue.WaitBounds[i].Seconds())
		}
		fmt.Fprintf(out, "%s_bucket{le=%q} %d\n", name, bound, count)
	}
	fmt.Fprintf(out, "%s_sum %.3f\n%[1]s_count %[3]d\n", name, float64(waits.Millis.Load())/1000, count)
}
