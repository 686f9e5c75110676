package monitor

import (
	"fmt"
	"os"
	"syscall"

	"github.com/tandem-platform/tandem/internal/promtext"
)

// writeUsage writes what the system will tell of the process.
func writeUsage(p *promtext.Page) {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		p.Begin(promtext.Counter, "process_cpu_seconds_total", "CPU time used, in user and system mode.")
		p.Value(float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9)
	}
	var mapped, resident int64
	if pages, err := os.ReadFile("/proc/self/statm"); err == nil {
		if _, err := fmt.Sscan(string(pages), &mapped, &resident); err == nil {
			p.Gauge("process_resident_memory_bytes", "Memory that is resident.", float64(resident*int64(os.Getpagesize())))
		}
	}
	if files, err := os.ReadDir("/proc/self/fd"); err == nil {
		p.Gauge("process_open_fds", "File descriptors that are open.", float64(len(files)))
	}
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil {
		p.Gauge("process_max_fds", "The limit on open file descriptors.", float64(limit.Cur))
	}
}
