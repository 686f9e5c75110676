package monitor

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/promtext"
	"github.com/tandem-platform/tandem/runtime/version"
)

var startedAt = time.Now()

// These have the names that Prometheus's own client gives them, so that common dashboards work.
var goMetrics = [...]struct {
	kind               promtext.Kind
	name, help, source string
}{
	{promtext.Gauge, "go_goroutines", "Goroutines that exist.", "/sched/goroutines:goroutines"},
	{promtext.Gauge, "go_sched_gomaxprocs_threads", "Threads that may run Go code at once.", "/sched/gomaxprocs:threads"},
	{promtext.Gauge, "go_memstats_heap_alloc_bytes", "Size of the heap's objects, live or not yet collected.", "/memory/classes/heap/objects:bytes"},
	{promtext.Gauge, "go_memstats_next_gc_bytes", "Size of the heap at which the next collection should end.", "/gc/heap/goal:bytes"},
	{promtext.Gauge, "go_memstats_sys_bytes", "Memory that Go has mapped.", "/memory/classes/total:bytes"},
	{promtext.Counter, "go_memstats_alloc_bytes_total", "Size of all that has been allocated on the heap.", "/gc/heap/allocs:bytes"},
	{promtext.Counter, "go_gc_cycles_total_gc_cycles_total", "Garbage collections completed.", "/gc/cycles/total:gc-cycles"},
}

func writeProcess(p *promtext.Page) {
	p.Begin(promtext.Gauge, "tandem_build_info", "The versions of Tandem, the app and Go.")
	p.Value(1, buildLabels()...)
	var samples [len(goMetrics)]metrics.Sample
	for i, m := range goMetrics {
		samples[i].Name = m.source
	}
	metrics.Read(samples[:]) // unlike runtime.ReadMemStats, this does not stop the engine
	for i, m := range goMetrics {
		p.Begin(m.kind, m.name, m.help)
		p.Value(float64(samples[i].Value.Uint64()))
	}
	p.Gauge("process_start_time_seconds", "When the process started, in Unix time.", float64(startedAt.UnixMilli())/1e3)
	writeUsage(p)
}

var buildLabels = sync.OnceValue(func() []string {
	return []string{
		promtext.Label("version", version.Tandem()), promtext.Label("app_version", version.Program()),
		promtext.Label("goversion", runtime.Version()),
	}
})
